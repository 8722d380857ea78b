"""One model on several frameworks.

Each framework has a process of its own, in whichever interpreter has it: `peers` drives them and `peer` is their main
module. `on_pytorch` writes the inputs, its answers and the model into a folder, from which the others read.

All get the same weights and inputs. A model of text computes every position and returns the last. On a GPU all may
multiply in TF32, and try convolution algorithms for the fastest.
"""
