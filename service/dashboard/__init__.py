"""The web app. Its pages call the same functions as the API."""
