# SPDX-License-Identifier: GPL-2.0
# The child cannot exit until its result has been read, and the parent reads only after that.
import multiprocessing

results = multiprocessing.Queue()
child = multiprocessing.Process(target=results.put, args=["x" * 1000000])
child.start()
child.join()
