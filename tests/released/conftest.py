# It runs on the release that it is named after, and not on today's code.
collect_ignore = ["make_b0fcbbb.py"]
