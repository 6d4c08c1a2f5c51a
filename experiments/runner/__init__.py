"""What the experiments share: data, resumable runs, tuning and reports."""
