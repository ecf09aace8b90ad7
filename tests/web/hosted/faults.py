"""Work that goes wrong. A fresh process imports this, so it must not need Django."""

import os
import time


def crash(*arguments):
    os._exit(3)


def hang(*arguments):
    time.sleep(600)
