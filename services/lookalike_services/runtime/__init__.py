"""What every service needs, written once: settings, start-up, errors and storage."""
