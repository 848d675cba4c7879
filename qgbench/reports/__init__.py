"""Results laid out for people: tables for a terminal, Markdown or LaTeX, HTML pages, and plots."""
