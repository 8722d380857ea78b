"""One model on several frameworks.

Each framework has a process of its own, in whichever interpreter has it: `peers` drives them and `peer` is their main
module. `on_pytorch` writes the inputs, its answers and the model into a folder, from which the others read.
"""
