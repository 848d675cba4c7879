"""UniLM and UniLM+WT."""
