# SPDX-License-Identifier: GPL-2.0
# A regular expression that backtracks keeps the GIL from three other threads.
import re, threading, time

def name(text):
    with open("/proc/thread-self/comm", "w") as comm:
        comm.write(text)

def serve():
    name("worker")
    while True:
        time.sleep(0.01)

def validate():
    name("validator")
    open("ready", "w").close()
    re.match("(a+)+$", "a" * 60 + "b")

for job in serve, serve, serve, validate:
    threading.Thread(target=job).start()
