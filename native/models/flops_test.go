package models

import (
	"math"
	"testing"

	"gatehouse/native/bench"
	"gatehouse/native/torch"
)

func TestMFUFollowsTorchtitansFormula(t *testing.T) {
	model := torch.Model{Architecture: torch.GPT, Classes: 1000, Layers: 16, Heads: 16, Width: 16 * 128, Batch: 1, Length: 2048}
	const embeddings, tokensPerSecond = (1000 + 2048) * 2048, 50_000
	flops := stepFLOPs(model, 1e9+embeddings) / 2048 * tokensPerSecond
	mfu := 100 * flops / peakFLOPS("NVIDIA H100 80GB HBM3", torch.BF16)
	if math.Abs(flops/1e12-340.3) > 0.05 || math.Abs(mfu-34.4) > 0.05 {
		t.Errorf("got %g FLOP/s and %g%%, want 340.3e12 and 34.4%%", flops, mfu)
	}
}

func TestPeakKnowsWholeCardsByName(t *testing.T) {
	for card, want := range map[string]float64{
		"NVIDIA A100-SXM4-80GB": 312, "NVIDIA A100 80GB PCIe": 312, "NVIDIA H100 PCIe": 756, "NVIDIA H100 NVL": 835,
		"NVIDIA H200": 989, "NVIDIA B200": 2250, "NVIDIA GB200": 2500, "NVIDIA L40S": 362, "nvidia l40s": 362,
		"NVIDIA GeForce RTX 4090": 165.2, "NVIDIA GeForce RTX 5090": 209.5,

		"": 0, "NVIDIA H20": 0, "NVIDIA L40": 0, "NVIDIA RTX A1000": 0, "NVIDIA H200 NVL": 0, "AMD Instinct MI300X": 0,
		"NVIDIA GeForce RTX 4090 Laptop GPU": 0, "NVIDIA A100-SXM4-40GB MIG 1g.5gb": 0, "GRID A100-4C": 0, "NVIDIA L40S-24Q": 0,
	} {
		if got := peakFLOPS(card, torch.FP16) / 1e12; math.Abs(got-want) > 1e-9 {
			t.Errorf("%q peaks at %g TFLOP/s, want %g", card, got, want)
		}
		if got := peakFLOPS(card, torch.FP32); got != 0 {
			t.Errorf("%q has a peak of %g in fp32", card, got)
		}
	}
}

// torchvision's resnet18 has 11,689,512 parameters and takes 1.814 billion multiply-adds.
func TestLargeResNetIsTheStandardOne(t *testing.T) {
	model := resnet(bench.Large, torch.FP32, 2)
	if got := resnetMultiplyAdds(model); math.Abs(got/1e9-1.814) > 0.0005 {
		t.Errorf("counted %g multiply-adds", got)
	}
	if got := openTrainer(t, model).Parameters; got != 11_689_512 {
		t.Errorf("it has %d parameters", got)
	}
}
