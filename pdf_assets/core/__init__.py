"""What every layer uses: settings, errors, and small helpers."""
