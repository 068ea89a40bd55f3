import os

# Ray lowers its workers' priority, and they would starve while another test is busy.
os.environ["RAY_worker_niceness"] = "0"  # noqa: SIM112
