"""What every package uses: errors, limits, progress, and checks of arguments and records."""
