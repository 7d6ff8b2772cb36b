"""What runs a bundle from gpu_bundle on a GPU. It may use only the standard library of Python 3.8."""
