"""Functions over a project: queues, the audit, calibration, effort, activity and histories."""
