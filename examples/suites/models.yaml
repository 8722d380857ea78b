# Every built-in family, a model of torchvision and a Hugging Face config: how each scales, and its best batch size.
#   python3 -m pip install torch torchvision transformers
#   gatehouse run --quick examples/suites/models.yaml
builtin: models
models: [bert, gpt, t5, resnet, vit, efficientnet, clip, text-to-image, mobilenet_v3_small, examples/suites/small-llama]
# Lists widen the sweep:
#   sizes: [small, medium, large]
#   batches: [1, 8, 64, 512]
#   lengths: [128, 512]
#   image_sizes: [224, 384]
#   executions: [eager, compiled]
