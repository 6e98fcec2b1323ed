// SPDX-License-Identifier: GPL-2.0
// Templates, virtual calls, a regular expression and exceptions, in two threads.
#include <algorithm>
#include <map>
#include <regex>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

static void work()
{
	std::regex number("[0-9]+7");

	for (unsigned int seed = 1;;) {
		std::map<std::string, int> counts;
		std::vector<std::string> words;

		for (int i = 0; i < 1000; i++)
			words.push_back("word" + std::to_string(rand_r(&seed) % 500));
		std::sort(words.begin(), words.end());
		for (const auto &word : words) {
			try {
				if (std::regex_search(word, number) && ++counts[word] > 3)
					throw std::runtime_error(word);
			} catch (const std::exception &error) {
				counts.erase(error.what());
			}
		}
	}
}

int main()
{
	std::thread other(work);

	work();
}
