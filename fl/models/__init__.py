"""Networks, each as stem, stages and head."""
