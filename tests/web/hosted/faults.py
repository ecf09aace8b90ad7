"""Work that goes wrong. A fresh process imports this, so it must not need Django."""

import os
import time


def crash(beat):
    os._exit(3)


def hang(beat):
    time.sleep(600)
