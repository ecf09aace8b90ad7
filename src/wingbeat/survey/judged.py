from wingbeat.batch.old_judged import Judged as Judged  # BRIDGE
