// Written by tools/operator_tables.py from onnx 1.22.0 and onnxruntime 1.26.0.
R"table(
ai.onnx AffineGrid 20 20 Add T1 T1 > T1 ; CastLike T1 T1 > T1 ; CastLike float T1 > T1 ; CastLike int64 T1 > T1 ; Concat T1 T1 T1 > T1 ; Concat int64 int64 > int64 ; Concat int64 int64 int64 > int64 ; ConstantOfShape int64 > float ; Div T1 T1 > T1 ; Equal int64 int64 > bool ; Expand int64 int64 > int64 ; GatherElements T1 int64 > T1 ; Identity T1 > T1 ; Identity int64 > int64 ; If bool > T1 ; If bool > int64 ; MatMul T1 T1 > T1 ; Mul T1 T1 > T1 ; Range int64 int64 int64 > int64 ; Reshape T1 int64 > T1 ; Reshape int64 int64 > int64 ; Shape T1 > int64 ; Size int64 > int64 ; Slice T1 int64 int64 > T1 ; Slice int64 int64 int64 > int64 ; Split T1 > T1 ; Split int64 > int64 ; Squeeze T1 > T1 ; Squeeze T1 int64 > T1 ; Sub T1 T1 > T1 ; Transpose T1 > T1 ; Unsqueeze T1 int64 > T1
ai.onnx Attention 23 23 Add T1 T1 > T1 ; Add U float > U ; Add float float > float ; Add int64 int64 > int64 ; And bool bool > bool ; Cast T1 > T1 ; Cast U > T1 ; Cast float > T1 ; Cast int64 > float ; Cast int64 > int64 ; Concat T1 T1 > T1 ; Concat T2 T2 > T2 ; Concat int64 int64 > int64 ; Concat int64 int64 int64 > int64 ; ConstantOfShape int64 > float ; Div T1 T1 > T1 ; Div float float > float ; Div int64 int64 > int64 ; Equal int64 int64 > bool ; Expand T1 int64 > T1 ; Expand T2 int64 > T2 ; Gather int64 int64 > int64 ; Identity T1 > T1 ; Identity T2 > T2 ; Identity U > U ; Identity float > float ; Less int64 int64 > bool ; MatMul T1 T1 > T1 ; MatMul T1 T2 > T1 ; Mod int64 int64 > int64 ; Mul T1 T1 > T1 ; Not bool > bool ; Range int64 int64 int64 > int64 ; Reshape T1 int64 > T1 ; Reshape T2 int64 > T2 ; Shape T1 > int64 ; Shape T2 > int64 ; Softmax T1 > T1 ; Sqrt float > float ; Squeeze int64 int64 > int64 ; Tanh T1 > T1 ; Transpose T1 > T1 ; Transpose T2 > T2 ; Unsqueeze T1 int64 > T1 ; Unsqueeze T2 int64 > T2 ; Unsqueeze int64 int64 > int64 ; Where bool float float > float ; Where bool int64 int64 > int64
ai.onnx Attention 24 24 Add T1 T1 > T1 ; Add U float > U ; Add float float > float ; Add int64 int64 > int64 ; And bool bool > bool ; Cast T1 > T1 ; Cast U > T1 ; Cast float > T1 ; Cast int64 > float ; Cast int64 > int64 ; CastLike float U > U ; CastLike float float > float ; Concat T1 T1 > T1 ; Concat T2 T2 > T2 ; Concat int64 int64 > int64 ; Concat int64 int64 int64 > int64 ; ConstantOfShape int64 > float ; Div T1 T1 > T1 ; Div float float > float ; Div int64 int64 > int64 ; Equal int64 int64 > bool ; Expand T1 int64 > T1 ; Expand T2 int64 > T2 ; Gather int64 int64 > int64 ; Identity T1 > T1 ; Identity T2 > T2 ; Identity U > U ; Identity float > float ; Less int64 int64 > bool ; MatMul T1 T1 > T1 ; MatMul T1 T2 > T1 ; Mod int64 int64 > int64 ; Mul T1 T1 > T1 ; Not bool > bool ; Pad U int64 U > U ; Pad float int64 float > float ; Range int64 int64 int64 > int64 ; Reshape T1 int64 > T1 ; Reshape T2 int64 > T2 ; Shape T1 > int64 ; Shape T2 > int64 ; Shape U > int64 ; Shape bool > int64 ; Softmax T1 > T1 ; Sqrt float > float ; Squeeze int64 > int64 ; Squeeze int64 int64 > int64 ; Sub int64 int64 > int64 ; Tanh T1 > T1 ; Transpose T1 > T1 ; Transpose T2 > T2 ; Unsqueeze T1 int64 > T1 ; Unsqueeze T2 int64 > T2 ; Unsqueeze float int64 > float ; Unsqueeze int64 int64 > int64 ; Where bool float float > float ; Where bool int64 int64 > int64
ai.onnx Bernoulli 15 15 Cast bool > T2 ; Greater T1 T1 > bool ; RandomUniformLike T1 > T1
ai.onnx Bernoulli 22 22 Cast bool > T2 ; Greater T1 T1 > bool ; RandomUniformLike T1 > T1
ai.onnx BlackmanWindow 17 17 Add float float > float ; Cast T1 > float ; Cast float > T2 ; Cast int64 > float ; Cos float > float ; Div float float > float ; Mul float float > float ; Range float float float > float ; Sub float float > float
ai.onnx CastLike 15 15 Cast T1 > T2
ai.onnx CastLike 19 19 Cast T1 > T2
ai.onnx CastLike 21 21 Cast T1 > T2
ai.onnx CastLike 23 23 Cast T1 > T2
ai.onnx CastLike 24 24 Cast T1 > T2
ai.onnx CastLike 25 25 Cast T1 > T2
ai.onnx CausalConvWithState 27 27 Cast T > float ; CastLike float T > T ; Concat T T > T ; Concat int64 int64 int64 > int64 ; ConstantOfShape int64 > float ; Conv T T > T ; Conv T T T > T ; Identity T > T ; Mul float float > float ; Shape T > int64 ; Sigmoid float > float ; Slice T int64 int64 > T ; Sub int64 int64 > int64
ai.onnx Celu 12 12 Div float float > float ; Elu float > float ; Mul float float > float
ai.onnx CenterCropPad 18 18 Add int64 Tind > int64 ; Concat int64 int64 > int64 ; Div int64 int64 > int64 ; Gather int64 int64 > int64 ; Max int64 Tind > int64 ; Pad T int64 - > T ; Pad T int64 > T ; Shape T > int64 ; Slice T int64 int64 > T ; Sub int64 Tind > int64 ; Sub int64 int64 > int64
ai.onnx Clip 13 13 Identity T > T ; Less T T > bool ; Where bool T T > T
ai.onnx DynamicQuantizeLinear 11 11 Cast float > uint8 ; Clip float float float > float ; Div float float > float ; Identity float > float ; Identity uint8 > uint8 ; Max float float > float ; Min float float > float ; QuantizeLinear float float uint8 > uint8 ; ReduceMax float > float ; ReduceMin float > float ; Round float > float ; Sub float float > float
ai.onnx Elu 6 18 CastLike float T > T ; Exp T > T ; Less T T > bool ; Mul T T > T ; Sub T T > T ; Where bool T T > T
ai.onnx Elu 22 18 CastLike float T > T ; Exp T > T ; Less T T > bool ; Mul T T > T ; Sub T T > T ; Where bool T T > T
ai.onnx Gelu 20 20 CastLike float T > T ; Div T T > T ; Erf T > T ; Mul T T > T ; Pow T T > T ; Sqrt T > T ; Sum T T > T ; Tanh T > T
ai.onnx GreaterOrEqual 12 12 Equal T T > bool ; Greater T T > bool ; Or bool bool > bool
ai.onnx GreaterOrEqual 16 16 Equal T T > bool ; Greater T T > bool ; Or bool bool > bool
ai.onnx GroupNormalization 18 18 Add T T > T ; Cast T > T ; Cast float > T ; Concat int64 int64 int64 > int64 ; Div T T > T ; Div int64 int64 > int64 ; Mul T T > T ; ReduceMean T int64 > T ; Reshape T int64 > T ; Shape T > int64 ; Sqrt T > T ; Sub T T > T
ai.onnx GroupNormalization 21 21 Add T T > T ; Add float float > float ; Cast T > T ; Cast T > float ; Cast float > T ; Cast float > float ; Concat int64 int64 int64 > int64 ; Div float float > float ; Div int64 int64 > int64 ; Mul T T > T ; Mul float float > float ; ReduceMean float int64 > float ; Reshape T int64 > T ; Reshape float int64 > float ; Shape T > int64 ; Shape float > int64 ; Sqrt float > float ; Sub float float > float
ai.onnx HammingWindow 17 17 Add float float > float ; Cast T1 > float ; Cast float > T2 ; Cast int64 > float ; Cos float > float ; Div float float > float ; Mul float float > float ; Range float float float > float ; Sub float float > float
ai.onnx HannWindow 17 17 Add float float > float ; Cast T1 > float ; Cast float > T2 ; Cast int64 > float ; Cos float > float ; Div float float > float ; Mul float float > float ; Range float float float > float ; Sub float float > float
ai.onnx HardSigmoid 6 18 Add T T > T ; CastLike float T > T ; Max T T > T ; Min T T > T ; Mul T T > T
ai.onnx HardSigmoid 22 18 Add T T > T ; CastLike float T > T ; Max T T > T ; Min T T > T ; Mul T T > T
ai.onnx HardSwish 14 14 HardSigmoid T > T ; Mul T T > T
ai.onnx HardSwish 22 22 HardSigmoid T > T ; Mul T T > T
ai.onnx LayerNormalization 17 17 Add T T > T ; Add float float > float ; Cast T > float ; Cast float > T ; Cast float > float ; Concat int64 int64 > int64 ; ConstantOfShape int64 > int64 ; Div float float > float ; Flatten T > T ; Mul T T > T ; Mul float float > float ; Neg int64 > int64 ; Reciprocal float > float ; ReduceMean float > float ; ReduceMean float int64 > float ; Reshape T int64 > T ; Reshape float int64 > float ; Shape T > int64 ; Size int64 > int64 ; Slice int64 int64 int64 > int64 ; Sqrt float > float ; Sub float float > float ; Sub int64 int64 > int64
ai.onnx LeakyRelu 16 16 CastLike float T > T ; Less T T > bool ; Mul T T > T ; Where bool T T > T
ai.onnx LessOrEqual 12 12 Equal T T > bool ; Less T T > bool ; Or bool bool > bool
ai.onnx LessOrEqual 16 16 Equal T T > bool ; Less T T > bool ; Or bool bool > bool
ai.onnx LinearAttention 27 27 Add float float > float ; Cast S > float ; Cast T > float ; Cast int64 > float ; CastLike float S > S ; CastLike float T > T ; Concat int64 int64 int64 > int64 ; ConstantOfShape int64 > float ; Div int64 int64 > int64 ; Exp float > float ; Expand float int64 > float ; MatMul float float > float ; Mul float float > float ; Reciprocal float > float ; Reshape T int64 > T ; Reshape float int64 > float ; Scan float T T > float ; Shape T > int64 ; Sqrt float > float ; Squeeze float int64 > float ; Squeeze int64 > int64 ; Sub float float > float ; Transpose T > T ; Transpose float > float ; Unsqueeze float int64 > float
ai.onnx LogSoftmax 13 13 Exp T > T ; Log T > T ; ReduceMax T > T ; ReduceMax T int64 > T ; ReduceSum T int64 > T ; Sub T T > T
ai.onnx MeanVarianceNormalization 9 9 Add T float > T ; Div T T > T ; Pow T float > T ; ReduceMean T > T ; Sqrt T > T ; Sub T T > T
ai.onnx MeanVarianceNormalization 13 13 Add T float > T ; Div T T > T ; Pow T float > T ; ReduceMean T > T ; ReduceMean T int64 > T ; Sqrt T > T ; Sub T T > T
ai.onnx Mish 18 18 Mul T T > T ; Softplus T > T ; Tanh T > T
ai.onnx Mish 22 22 Mul T T > T ; Softplus T > T ; Tanh T > T
ai.onnx NegativeLogLikelihoodLoss 12 12 Cast Tind > int64 ; Cast float > T ; Div T T > T ; Equal int64 int64 > bool ; Gather T Tind > T ; GatherElements T Tind > T ; Mul T T > T ; Neg T > T ; ReduceMean T > T ; ReduceSum T > T ; Slice T Tind Tind > T ; Squeeze T > T ; Squeeze bool > bool ; Sub Tind Tind > Tind ; Unsqueeze Tind > Tind ; Where bool T T > T ; Where bool Tind Tind > Tind
ai.onnx NegativeLogLikelihoodLoss 13 13 Cast Tind > int64 ; Cast float > T ; Div T T > T ; Equal int64 int64 > bool ; Gather T Tind > T ; GatherElements T Tind > T ; Mul T T > T ; Neg T > T ; ReduceMean T > T ; ReduceSum T > T ; Slice T int64 int64 > T ; Squeeze T int64 > T ; Squeeze bool int64 > bool ; Sub Tind Tind > Tind ; Unsqueeze Tind int64 > Tind ; Where bool T T > T ; Where bool Tind Tind > Tind
ai.onnx NegativeLogLikelihoodLoss 22 22 Cast Tind > int64 ; Cast float > T ; Div T T > T ; Equal int64 int64 > bool ; Gather T Tind > T ; GatherElements T Tind > T ; Mul T T > T ; Neg T > T ; ReduceMean T > T ; ReduceSum T > T ; Slice T int64 int64 > T ; Squeeze T int64 > T ; Squeeze bool int64 > bool ; Sub Tind Tind > Tind ; Unsqueeze Tind int64 > Tind ; Where bool T T > T ; Where bool Tind Tind > Tind
ai.onnx PRelu 16 16 CastLike float T > T ; Less T T > bool ; Mul T T > T ; Where bool T T > T
ai.onnx RMSNormalization 23 23 Add float float > float ; Add int64 int64 > int64 ; Cast T > float ; Cast float > T ; Cast float > float ; Div float float > float ; Identity int64 > int64 ; Mul T V > T ; Mul float float > float ; Range int64 int64 int64 > int64 ; ReduceMean float int64 > float ; Shape T > int64 ; Size int64 > int64 ; Sqrt float > float
ai.onnx Range 11 11 Add T T > T ; Cast T > float ; Cast float > bool ; Cast float > int64 ; Ceil float > float ; Div float float > float ; Identity T > T ; Identity bool > bool ; Loop int64 bool T > T ; Relu float > float ; Sub T T > T
ai.onnx Range 27 27 Add float float > float ; Cast T > float ; Cast float > T ; Cast float > bool ; Cast float > int64 ; Ceil float > float ; Div float float > float ; Identity bool > bool ; Identity float > float ; Loop int64 bool float > float ; Relu float > float ; Sub float float > float
ai.onnx ReduceL1 18 18 Abs T > T ; ReduceSum T int64 > T
ai.onnx ReduceL2 18 18 Cast T > float ; CastLike float T > T ; Mul T T > T ; ReduceSum T int64 > T ; Sqrt float > float
ai.onnx ReduceLogSum 18 18 Log T > T ; ReduceSum T int64 > T
ai.onnx ReduceLogSumExp 18 18 Cast T > double ; CastLike double T > T ; Exp double > double ; Log double > double ; ReduceSum double int64 > double
ai.onnx ReduceSumSquare 18 18 Mul T T > T ; ReduceSum T int64 > T
ai.onnx Relu 14 18 CastLike float T > T ; Max T T > T
ai.onnx RotaryEmbedding 23 23 Add T T > T ; Add int64 int64 > int64 ; Cast int64 > int64 ; Concat T T > T ; Concat int64 int64 > int64 ; Concat int64 int64 int64 > int64 ; Div int64 int64 > int64 ; Gather T int64 > T ; Identity T > T ; Identity int64 > int64 ; Mul T T > T ; Reshape T int64 > T ; Shape T > int64 ; Slice T int64 int64 > T ; Split T > T ; Split T int64 > T ; Sub T T > T ; Sub int64 int64 > int64 ; Transpose T > T ; Unsqueeze T int64 > T
ai.onnx Selu 6 18 CastLike float T > T ; Exp T > T ; Less T T > bool ; Mul T T > T ; Sub T T > T ; Where bool T T > T
ai.onnx Selu 22 18 CastLike float T > T ; Exp T > T ; Less T T > bool ; Mul T T > T ; Sub T T > T ; Where bool T T > T
ai.onnx SequenceMap 17 17 Identity V > V ; Identity bool > bool ; Identity float > float ; Loop int64 bool * > * ; SequenceAt * int64 > float ; SequenceEmpty > * ; SequenceInsert * V > * ; SequenceInsert * float > * ; SequenceLength * > int64
ai.onnx Shrink 9 18 Add T T > T ; CastLike float T > T ; Less T T > bool ; Neg T > T ; Sub T T > T ; Where bool T T > T
ai.onnx Softmax 13 13 Div T T > T ; Exp T > T ; ReduceMax T > T ; ReduceMax T int64 > T ; ReduceSum T int64 > T ; Sub T T > T
ai.onnx SoftmaxCrossEntropyLoss 12 12 Identity T > T ; LogSoftmax T > T ; NegativeLogLikelihoodLoss T Tind > T ; NegativeLogLikelihoodLoss T Tind T > T ; Reshape T int64 > T ; Shape T > int64 ; Transpose T > T
ai.onnx SoftmaxCrossEntropyLoss 13 13 Identity T > T ; LogSoftmax T > T ; NegativeLogLikelihoodLoss T Tind > T ; NegativeLogLikelihoodLoss T Tind T > T ; Reshape T int64 > T ; Shape T > int64 ; Transpose T > T
ai.onnx Softplus 1 18 Add T T > T ; CastLike float T > T ; Exp T > T ; Log T > T
ai.onnx Softplus 22 18 Add T T > T ; CastLike float T > T ; Exp T > T ; Log T > T
ai.onnx Softsign 1 18 Abs T > T ; Add T T > T ; CastLike float T > T ; Div T T > T
ai.onnx Softsign 22 18 Abs T > T ; Add T T > T ; CastLike float T > T ; Div T T > T
ai.onnx Swish 24 24 CastLike float T > T ; Mul T T > T ; Sigmoid T > T
ai.onnx ThresholdedRelu 10 18 CastLike float T > T ; Less T T > bool ; Where bool T T > T
ai.onnx ThresholdedRelu 22 18 CastLike float T > T ; Less T T > bool ; Where bool T T > T
com.microsoft FastGelu 1 1 Add T T > T ; Identity T > T ; Mul T T > T ; Sum T T > T ; Tanh T > T
com.microsoft Gelu 1 1 Add T T > T ; Erf T > T ; Mul T T > T
com.microsoft QuickGelu 1 1 Mul T T > T ; Sigmoid T > T
)table"
