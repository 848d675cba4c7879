"""METEOR 1.5 (Denkowski and Lavie 2014), as `meteor-1.5.jar -l en -norm` computes it."""
