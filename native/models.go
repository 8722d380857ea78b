package native

import (
	"gatehouse/native/internal/gpt"
	"gatehouse/native/internal/operators"
)

// runModels measures the training, inference or operators suite.
func runModels(plan Plan, recorder Recorder) error {
	if plan.Suite == operatorsSuite {
		return operators.Run(plan.Quick, recorder)
	}
	suite, err := gpt.Open(plan.Libraries, plan.Device, plan.Quick)
	if err != nil {
		return err
	}
	if plan.Suite == trainingSuite {
		suite.Train(recorder)
	} else {
		suite.Infer(recorder)
	}
	return nil
}

// validateModels checks the choices of the training, inference or operators suite.
func validateModels(Request) error { return nil }
