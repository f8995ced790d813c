"""Alerts: raising them, and sending them on."""
