"""The papers' tables beside our figures, verdicts on their claims, and the runs that fill them."""
