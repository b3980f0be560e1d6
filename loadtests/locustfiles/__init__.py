"""Load tests for locust: `direct.py` goes straight at the webhook, `through_api.py` through an API server."""
