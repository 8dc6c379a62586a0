"""VoteNet (Qi et al., ICCV 2019) in plain PyTorch. The only code that needs the `train` extra."""
