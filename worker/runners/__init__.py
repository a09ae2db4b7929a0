"""Two ways to run the steps: in children of `serve`, or on Celery."""
