// SPDX-License-Identifier: GPL-2.0
// Runs at the end of a flame graph's page, and leaves its verdict in the title.
function check(holds, what) {
	if (!holds)
		throw new Error(`${what}; the page says "${$('status').textContent}"`);
}

function mouse(type, id, x, y) {
	const { left, top } = $(id).getBoundingClientRect();

	$(id).dispatchEvent(new MouseEvent(type, { clientX: left + x, clientY: top + y, bubbles: true }));
}

const boxOf = name => boxes.find(box => box.node.name == name);
const seconds = () => parseFloat($('status').textContent);

function point(type, name) {
	const { node, x, width } = boxOf(name);

	mouse(type, 'graph', x + width / 2, (node.depth + 0.5) * ROW);
}

function tryOneRange() {
	const width = $('graph').clientWidth, whole = seconds();

	point('mousemove', 'gzip');
	check(/^gzip\n[0-9.]+ s, [0-9.]+% of all/.test($('tip').textContent), 'no tip');
	point('click', 'gzip');
	check(boxOf('gzip').width == width && !boxOf('redis-server'), 'no zoom');
	point('click', 'all');
	check(boxOf('redis-server'), 'no way back');

	$('search').value = 'GZIP';
	$('search').dispatchEvent(new Event('input'));
	const found = $('status').textContent.match(/([0-9.]+)% match/)[1];
	check(Math.abs(found - 100 * boxOf('gzip').width / width) < 1, 'the search finds another share');

	mouse('mousedown', 'strip', 1, 5);
	mouse('mousemove', 'strip', width / 5, 5);
	mouse('mouseup', 'strip', width / 5, 5);
	check(seconds() < whole / 3 && !boxOf('gzip'), 'the strip chooses no range');
	$('reset').click();
	check(seconds() == whole, 'no reset');
	$('idle').click();
	check(seconds() > whole, 'idle is not shown');
}

function tryTwoRanges() {
	point('mousemove', 'gzip');
	check(/^gzip\n0.000 s, then 0.[1-9]/.test($('tip').textContent), 'gzip has not grown');
	check(colour(boxOf('gzip').node).startsWith('hsl(0, 90%'), 'gzip is not red');
}

try {
	(two ? tryTwoRanges : tryOneRange)();
	document.title = 'passed';
} catch (error) {
	document.title = error.message;
}
