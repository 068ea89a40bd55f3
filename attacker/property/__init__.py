"""Property inference: was the share of a federation's records with some property t0 or t1?"""
