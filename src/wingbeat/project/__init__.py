"""One survey: its recordings, detection sets and verdicts, and the rules over them."""
