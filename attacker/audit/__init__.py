"""An experiment: settings, stages, run folder, answer key and statistics."""
