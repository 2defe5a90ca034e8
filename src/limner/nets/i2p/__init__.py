"""The networks of I2P-GAN (Liu et al. 2018) and of its baselines."""
