// Written by tools/operator_tables.py.
R"table(
@1.17.3
+body ai.onnx AffineGrid 20 = 20 Add T1 T1 > T1 ; CastLike T1 T1 > T1 ; CastLike float T1 > T1 ; CastLike int64 T1 > T1 ; Concat T1 T1 T1 > T1 ; Concat int64 int64 > int64 ; Concat int64 int64 int64 > int64 ; ConstantOfShape int64 > float ; Div T1 T1 > T1 ; Equal int64 int64 > bool ; Expand int64 int64 > int64 ; GatherElements T1 int64 > T1 ; Identity T1 > T1 ; Identity int64 > int64 ; If bool > T1 ; If bool > int64 ; MatMul T1 T1 > T1 ; Mul T1 T1 > T1 ; Range int64 int64 int64 > int64 ; Reshape T1 int64 > T1 ; Reshape int64 int64 > int64 ; Shape T1 > int64 ; Size int64 > int64 ; Slice T1 int64 int64 > T1 ; Slice int64 int64 int64 > int64 ; Split T1 > T1 ; Split int64 > int64 ; Squeeze T1 > T1 ; Squeeze T1 int64 > T1 ; Sub T1 T1 > T1 ; Transpose T1 > T1 ; Unsqueeze T1 int64 > T1
+body ai.onnx Bernoulli 15 = 15 Cast bool > T2 ; Greater T1 T1 > bool ; RandomUniformLike T1 > T1
+body ai.onnx BlackmanWindow 17 = 17 Add float float > float ; Cast T1 > float ; Cast float > T2 ; Cast int64 > float ; Cos float > float ; Div float float > float ; Mul float float > float ; Range float float float > float ; Sub float float > float
+body ai.onnx CastLike 15 = 15 Cast T1 > T2
+body ai.onnx CastLike 19 = 19 Cast T1 > T2
+body ai.onnx Celu 12 = 12 Div float float > float ; Elu float > float ; Mul float float > float
+body ai.onnx CenterCropPad 18 = 18 Add int64 Tind > int64 ; Concat int64 int64 > int64 ; Div int64 int64 > int64 ; ?Gather int64 int64 > int64 ; Max int64 Tind > int64 ; ?Pad T int64 - > T ; ?Pad T int64 > T ; Shape T > int64 ; Slice T int64 int64 > T ; Sub int64 Tind > int64 ; Sub int64 int64 > int64
+body ai.onnx Clip 13 = 13 ?Identity T > T ; ?Less T T > bool ; ?Where bool T T > T
+body ai.onnx DynamicQuantizeLinear 11 = 11 Cast float > uint8 ; Clip float float float > float ; Div float float > float ; Identity float > float ; Identity uint8 > uint8 ; Max float float > float ; Min float float > float ; QuantizeLinear float float uint8 > uint8 ; ReduceMax float > float ; ReduceMin float > float ; Round float > float ; Sub float float > float
+body ai.onnx Elu 6 = 18 CastLike float T > T ; Exp T > T ; Less T T > bool ; Mul T T > T ; Sub T T > T ; Where bool T T > T
+body ai.onnx Gelu 20 = 20 CastLike float T > T ; ?Div T T > T ; ?Erf T > T ; Mul T T > T ; ?Pow T T > T ; Sqrt T > T ; Sum T T > T ; ?Tanh T > T
+body ai.onnx GreaterOrEqual 12 = 12 Equal T T > bool ; Greater T T > bool ; Or bool bool > bool
+body ai.onnx GreaterOrEqual 16 = 16 Equal T T > bool ; Greater T T > bool ; Or bool bool > bool
+body ai.onnx GroupNormalization 18 = 18 Add T T > T ; Cast T > T ; Cast float > T ; Concat int64 int64 int64 > int64 ; Div T T > T ; Div int64 int64 > int64 ; Mul T T > T ; ReduceMean T int64 > T ; Reshape T int64 > T ; Shape T > int64 ; Sqrt T > T ; Sub T T > T
+body ai.onnx HammingWindow 17 = 17 Add float float > float ; Cast T1 > float ; Cast float > T2 ; Cast int64 > float ; Cos float > float ; Div float float > float ; Mul float float > float ; Range float float float > float ; Sub float float > float
+body ai.onnx HannWindow 17 = 17 Add float float > float ; Cast T1 > float ; Cast float > T2 ; Cast int64 > float ; Cos float > float ; Div float float > float ; Mul float float > float ; Range float float float > float ; Sub float float > float
+body ai.onnx HardSigmoid 6 = 18 Add T T > T ; CastLike float T > T ; Max T T > T ; Min T T > T ; Mul T T > T
+body ai.onnx HardSwish 14 = 14 HardSigmoid T > T ; Mul T T > T
+body ai.onnx LayerNormalization 1 = 1 ?Add T T > T ; Add float float > float ; Cast T > float ; Cast float > T ; Cast float > float ; Concat int64 int64 > int64 ; ConstantOfShape int64 > int64 ; Div float float > float ; Flatten T > T ; ?Identity T > T ; Mul T T > T ; Mul float float > float ; ?Neg int64 > int64 ; Reciprocal float > float ; ?ReduceMean float > float ; ?ReduceMean float int64 > float ; Reshape T int64 > T ; Reshape float int64 > float ; Shape T > int64 ; Size int64 > int64 ; Slice int64 int64 int64 > int64 ; Sqrt float > float ; Sub float float > float ; ?Sub int64 int64 > int64
+body ai.onnx LayerNormalization 17 = 17 ?Add T T > T ; Add float float > float ; Cast T > float ; Cast float > T ; Cast float > float ; Concat int64 int64 > int64 ; ConstantOfShape int64 > int64 ; Div float float > float ; Flatten T > T ; ?Identity T > T ; Mul T T > T ; Mul float float > float ; ?Neg int64 > int64 ; Reciprocal float > float ; ?ReduceMean float > float ; ?ReduceMean float int64 > float ; Reshape T int64 > T ; Reshape float int64 > float ; Shape T > int64 ; Size int64 > int64 ; Slice int64 int64 int64 > int64 ; Sqrt float > float ; Sub float float > float ; ?Sub int64 int64 > int64
+body ai.onnx LeakyRelu 16 = 16 CastLike float T > T ; Less T T > bool ; Mul T T > T ; Where bool T T > T
+body ai.onnx LessOrEqual 12 = 12 Equal T T > bool ; Less T T > bool ; Or bool bool > bool
+body ai.onnx LessOrEqual 16 = 16 Equal T T > bool ; Less T T > bool ; Or bool bool > bool
+body ai.onnx LogSoftmax 13 = 13 Exp T > T ; Log T > T ; ?ReduceMax T > T ; ?ReduceMax T int64 > T ; ReduceSum T int64 > T ; Sub T T > T
+body ai.onnx MeanVarianceNormalization 13 = 13 Add T float > T ; Div T T > T ; Pow T float > T ; ?ReduceMean T > T ; ?ReduceMean T int64 > T ; Sqrt T > T ; Sub T T > T
+body ai.onnx MeanVarianceNormalization 9 = 9 Add T float > T ; Div T T > T ; Pow T float > T ; ReduceMean T > T ; Sqrt T > T ; Sub T T > T
+body ai.onnx Mish 18 = 18 Mul T T > T ; Softplus T > T ; Tanh T > T
+body ai.onnx NegativeLogLikelihoodLoss 12 = 12 ?Cast Tind > int64 ; ?Cast float > T ; ?Div T T > T ; ?Equal int64 int64 > bool ; ?Gather T Tind > T ; GatherElements T Tind > T ; ?Mul T T > T ; Neg T > T ; ?ReduceMean T > T ; ?ReduceSum T > T ; Slice T Tind Tind > T ; Squeeze T > T ; ?Squeeze bool > bool ; ?Sub Tind Tind > Tind ; Unsqueeze Tind > Tind ; ?Where bool T T > T ; ?Where bool Tind Tind > Tind
+body ai.onnx NegativeLogLikelihoodLoss 13 = 13 ?Cast Tind > int64 ; ?Cast float > T ; ?Div T T > T ; ?Equal int64 int64 > bool ; ?Gather T Tind > T ; GatherElements T Tind > T ; ?Mul T T > T ; Neg T > T ; ?ReduceMean T > T ; ?ReduceSum T > T ; Slice T int64 int64 > T ; Squeeze T int64 > T ; ?Squeeze bool int64 > bool ; ?Sub Tind Tind > Tind ; Unsqueeze Tind int64 > Tind ; ?Where bool T T > T ; ?Where bool Tind Tind > Tind
+body ai.onnx PRelu 16 = 16 CastLike float T > T ; Less T T > bool ; Mul T T > T ; Where bool T T > T
+body ai.onnx Range 11 = 11 Add T T > T ; Cast T > float ; Cast float > bool ; Cast float > int64 ; Ceil float > float ; Div float float > float ; Identity T > T ; Identity bool > bool ; Loop int64 bool T > T ; Relu float > float ; Sub T T > T
+body ai.onnx ReduceL1 18 = 18 Abs T > T ; ?ReduceSum T - > T ; ?ReduceSum T int64 > T
+body ai.onnx ReduceL2 18 = 18 Cast T > float ; CastLike float T > T ; Mul T T > T ; ?ReduceSum T - > T ; ?ReduceSum T int64 > T ; Sqrt float > float
+body ai.onnx ReduceLogSum 18 = 18 Log T > T ; ?ReduceSum T - > T ; ?ReduceSum T int64 > T
+body ai.onnx ReduceLogSumExp 18 = 18 Cast T > double ; CastLike double T > T ; Exp double > double ; Log double > double ; ?ReduceSum double - > double ; ?ReduceSum double int64 > double
+body ai.onnx ReduceSumSquare 18 = 18 Mul T T > T ; ?ReduceSum T - > T ; ?ReduceSum T int64 > T
+body ai.onnx Relu 14 = 18 CastLike float T > T ; Max T T > T
+body ai.onnx Selu 6 = 18 CastLike float T > T ; Exp T > T ; Less T T > bool ; Mul T T > T ; Sub T T > T ; Where bool T T > T
+body ai.onnx SequenceMap 17 = 17 ?Identity V > V ; Identity bool > bool ; Identity float > float ; Loop int64 bool * > * ; SequenceAt * int64 > float ; SequenceEmpty > * ; ?SequenceInsert * V > * ; SequenceInsert * float > * ; SequenceLength * > int64
+body ai.onnx Shrink 9 = 18 Add T T > T ; CastLike float T > T ; Less T T > bool ; Neg T > T ; Sub T T > T ; Where bool T T > T
+body ai.onnx Softmax 13 = 13 Div T T > T ; Exp T > T ; ?ReduceMax T > T ; ?ReduceMax T int64 > T ; ReduceSum T int64 > T ; Sub T T > T
+body ai.onnx SoftmaxCrossEntropyLoss 12 = 12 ?Identity T > T ; LogSoftmax T > T ; ?NegativeLogLikelihoodLoss T Tind > T ; ?NegativeLogLikelihoodLoss T Tind T > T ; Reshape T int64 > T ; Shape T > int64 ; Transpose T > T
+body ai.onnx SoftmaxCrossEntropyLoss 13 = 13 ?Identity T > T ; LogSoftmax T > T ; ?NegativeLogLikelihoodLoss T Tind > T ; ?NegativeLogLikelihoodLoss T Tind T > T ; Reshape T int64 > T ; Shape T > int64 ; Transpose T > T
+body ai.onnx Softplus 1 = 18 Add T T > T ; CastLike float T > T ; Exp T > T ; Log T > T
+body ai.onnx Softsign 1 = 18 Abs T > T ; Add T T > T ; CastLike float T > T ; Div T T > T
+body ai.onnx ThresholdedRelu 10 = 18 CastLike float T > T ; Less T T > bool ; Where bool T T > T
+body com.microsoft FastGelu 1 = 1 Add T T > T ; Identity T > T ; Mul T T > T ; Sum T T > T ; Tanh T > T
+body com.microsoft Gelu 1 = 1 Add T T > T ; Erf T > T ; Mul T T > T
+body com.microsoft QuickGelu 1 = 1 Mul T T > T ; Sigmoid T > T
+ir = 9
+kernel ai.onnx Abs 13 0 = i0! 38fe
+kernel ai.onnx Abs 6 12 = i0! 38fe
+kernel ai.onnx Acos 7 0 = i0! 2
+kernel ai.onnx Acosh 9 0 = i0! 2
+kernel ai.onnx Add 13 13 = i0! 8c2
+kernel ai.onnx Add 14 0 = i0! 8c2
+kernel ai.onnx Add 7 12 = i0! 8c2
+kernel ai.onnx Affine 1 0 = i0! 2
+kernel ai.onnx AffineGrid 20 0 = i0!,i1 802,80
+kernel ai.onnx And 7 0 = i0,o0 200,200
+kernel ai.onnx ArgMax 1 10 = i0! 4e
+kernel ai.onnx ArgMax 11 12 = i0! 84e
+kernel ai.onnx ArgMax 13 0 = i0! 84e
+kernel ai.onnx ArgMin 1 10 = i0! 42
+kernel ai.onnx ArgMin 11 12 = i0! 842
+kernel ai.onnx ArgMin 13 0 = i0! 842
+kernel ai.onnx Asin 7 0 = i0! 2
+kernel ai.onnx Asinh 9 0 = i0! 2
+kernel ai.onnx Atan 7 0 = i0! 2
+kernel ai.onnx Atanh 9 0 = i0! 2
+kernel ai.onnx AveragePool 10 10 = i0! 2
+kernel ai.onnx AveragePool 11 18 = i0! 2
+kernel ai.onnx AveragePool 19 0 = i0! 2
+kernel ai.onnx AveragePool 7 9 = i0! 2
+kernel ai.onnx BatchNormalization 14 14 = i0!,i3! 800,800 2,2
+kernel ai.onnx BatchNormalization 15 0 = i0!,i1!,i3! 800,800,800 2,2,2
+kernel ai.onnx BatchNormalization 7 8 = i0! 802
+kernel ai.onnx BatchNormalization 9 13 = i0! 802
+kernel ai.onnx BitShift 11 0 = i0! 3004
+kernel ai.onnx BitwiseAnd 18 0 = i0! 30fc
+kernel ai.onnx BitwiseNot 18 0 = i0! 30fc
+kernel ai.onnx BitwiseOr 18 0 = i0! 30fc
+kernel ai.onnx BitwiseXor 18 0 = i0! 30fc
+kernel ai.onnx BlackmanWindow 17 0 = i0,o0 c0,38fe
+kernel ai.onnx Cast 13 18 = i0,o0 1f3ffe,1f3ffe
+kernel ai.onnx Cast 19 0 = i0,o0 1f3ffe,1f3ffe
+kernel ai.onnx Cast 6 12 = i0,o0 1f3ffe,1f3ffe
+kernel ai.onnx Ceil 13 0 = i0! 802
+kernel ai.onnx Ceil 6 12 = i0! 802
+kernel ai.onnx Celu 12 0 = i0 2
+kernel ai.onnx Clip 11 11 = i0! 2
+kernel ai.onnx Clip 12 12 = i0 38ce
+kernel ai.onnx Clip 13 0 = i0 38ce
+kernel ai.onnx Clip 6 10 = i0! 2
+kernel ai.onnx Col2Im 18 0 = i0! 2
+kernel ai.onnx Compress 11 0 = i0,i1 13ffe,200
+kernel ai.onnx Compress 9 10 = i0,i1 13ffe,200
+kernel ai.onnx Concat 11 12 = i0 13ffe
+kernel ai.onnx Concat 13 0 = i0 13ffe
+kernel ai.onnx Concat 4 10 = i0 13ffe
+kernel ai.onnx ConcatFromSequence 11 0 = i0 0
+kernel ai.onnx ConstantOfShape 20 0 = i0,o0 80,1f3efe
+kernel ai.onnx ConstantOfShape 9 19 = i0,o0 80,3efe
+kernel ai.onnx Conv 1 10 = i0! 2
+kernel ai.onnx Conv 11 0 = i0! 2
+kernel ai.onnx ConvInteger 10 0 = i0!,i1,o0 4,4,40
+kernel ai.onnx ConvTranspose 1 10 = i0! 2
+kernel ai.onnx ConvTranspose 11 0 = i0! 2
+kernel ai.onnx Cos 7 0 = i0! 2
+kernel ai.onnx Cosh 9 0 = i0! 2
+kernel ai.onnx Crop 1 0 = i0! 2
+kernel ai.onnx CumSum 11 13 = i0!,i1 8c2,c0
+kernel ai.onnx CumSum 14 0 = i0!,i1 8c2,c0
+kernel ai.onnx DFT 17 19 = i0,i1 802,c0
+kernel ai.onnx DFT 20 0 = i0,i1 802,c0
+kernel ai.onnx DepthToSpace 1 10 = i0 802
+kernel ai.onnx DepthToSpace 11 12 = i0 802
+kernel ai.onnx DepthToSpace 13 0 = i0 802
+kernel ai.onnx DequantizeLinear 10 12 = i0! 4c
+kernel ai.onnx DequantizeLinear 13 18 = i0! 4c
+kernel ai.onnx DequantizeLinear 19 0 = i0!,i1 1e004c,402
+kernel ai.onnx Det 11 0 = i0! 2
+kernel ai.onnx Div 13 13 = i0! 8c2
+kernel ai.onnx Div 14 0 = i0! 8c2
+kernel ai.onnx Div 7 12 = i0! 8c2
+kernel ai.onnx Dropout 10 11 = i0,o1 c02,200
+kernel ai.onnx Dropout 12 12 = i0!,i1!,i2 802,800,200 802,2,200
+kernel ai.onnx Dropout 13 0 = i0!,i1!,i2 802,800,200 802,2,200
+kernel ai.onnx Dropout 7 9 = i0 c02
+kernel ai.onnx DynamicQuantizeLinear 11 0 = o0 4
+kernel ai.onnx DynamicSlice 1 0 = i0,i1 13ffe,c0
+kernel ai.onnx Einsum 12 0 = i0 8c2
+kernel ai.onnx Elu 6 0 = i0! 2
+kernel ai.onnx Equal 11 12 = i0!,o0 ac2,200
+kernel ai.onnx Equal 13 18 = i0!,o0 ac2,200
+kernel ai.onnx Equal 19 0 = i0!,o0 bc2,200
+kernel ai.onnx Equal 7 10 = i0!,o0 ac2,200
+kernel ai.onnx Erf 13 0 = i0! 2
+kernel ai.onnx Erf 9 12 = i0! 2
+kernel ai.onnx Exp 13 0 = i0! 802
+kernel ai.onnx Exp 6 12 = i0! 802
+kernel ai.onnx Expand 13 0 = i0! 3ffe
+kernel ai.onnx Expand 8 12 = i0! 3ffe
+kernel ai.onnx EyeLike 9 0 = i0,o0 28c2,28c2
+kernel ai.onnx Flatten 1 8 = i0 13ffe
+kernel ai.onnx Flatten 11 12 = i0 13ffe
+kernel ai.onnx Flatten 13 0 = i0 13ffe
+kernel ai.onnx Flatten 9 10 = i0 13ffe
+kernel ai.onnx Floor 13 0 = i0! 802
+kernel ai.onnx Floor 6 12 = i0! 802
+kernel ai.onnx GRU 14 0 = i0,i4 802,40
+kernel ai.onnx GRU 7 13 = i0,i4 802,40
+kernel ai.onnx Gather 1 10 = i0,i1 13ffe,c0
+kernel ai.onnx Gather 11 12 = i0,i1 13ffe,c0
+kernel ai.onnx Gather 13 0 = i0,i1 13ffe,c0
+kernel ai.onnx GatherElements 11 12 = i0,i1 13ffe,c0
+kernel ai.onnx GatherElements 13 0 = i0,i1 13ffe,c0
+kernel ai.onnx GatherND 11 11 = i0 13ffe
+kernel ai.onnx GatherND 12 12 = i0 13ffe
+kernel ai.onnx GatherND 13 0 = i0 13ffe
+kernel ai.onnx Gemm 11 12 = i0! 802
+kernel ai.onnx Gemm 13 0 = i0! 802
+kernel ai.onnx Gemm 7 8 = i0! 802
+kernel ai.onnx Gemm 9 10 = i0! 802
+kernel ai.onnx GlobalAveragePool 1 0 = i0! 2
+kernel ai.onnx GlobalLpPool 2 0 = i0! 2
+kernel ai.onnx GlobalMaxPool 1 0 = i0! 2
+kernel ai.onnx Greater 13 0 = i0!,o0 8c2,200
+kernel ai.onnx Greater 7 8 = i0!,o0 802,200
+kernel ai.onnx Greater 9 12 = i0!,o0 8c2,200
+kernel ai.onnx GreaterOrEqual 12 15 = i0!,o0 8c2,200
+kernel ai.onnx GreaterOrEqual 16 0 = i0!,o0 8c2,200
+kernel ai.onnx GridSample 16 19 = i0!,i1 2,2
+kernel ai.onnx GridSample 20 0 = i0!,i1! 800,800 2,2
+kernel ai.onnx HammingWindow 17 0 = i0,o0 c0,38fe
+kernel ai.onnx HannWindow 17 0 = i0,o0 c0,38fe
+kernel ai.onnx HardSigmoid 6 0 = i0! 2
+kernel ai.onnx Hardmax 1 10 = i0! 2
+kernel ai.onnx Hardmax 11 12 = i0! 2
+kernel ai.onnx Hardmax 13 0 = i0! 2
+kernel ai.onnx Identity 1 12 = i0 13ffe
+kernel ai.onnx Identity 13 13 = i0 13ffe
+kernel ai.onnx Identity 14 15 = i0 13ffe
+kernel ai.onnx Identity 16 18 = i0 13ffe
+kernel ai.onnx Identity 19 0 = i0 1f3ffe
+kernel ai.onnx If 1 10 = i0,o0 200,13ffe
+kernel ai.onnx If 11 12 = i0,o0 200,13ffe
+kernel ai.onnx If 13 15 = i0,o0 200,13ffe
+kernel ai.onnx If 16 18 = i0,o0 200,13ffe
+kernel ai.onnx If 19 0 = i0,o0 200,1f3ffe
+kernel ai.onnx ImageScaler 1 0 = i0! 2
+kernel ai.onnx InstanceNormalization 6 0 = i0! 2
+kernel ai.onnx IsInf 10 19 = i0,o0 802,200
+kernel ai.onnx IsInf 20 0 = i0,o0 1e0802,200
+kernel ai.onnx IsNaN 13 19 = i0!,o0 c02,200
+kernel ai.onnx IsNaN 20 0 = i0!,o0 1e0c02,200
+kernel ai.onnx IsNaN 9 12 = i0!,o0 c02,200
+kernel ai.onnx LRN 1 12 = i0! 2
+kernel ai.onnx LRN 13 0 = i0! 2
+kernel ai.onnx LSTM 14 0 = i0,i4 802,40
+kernel ai.onnx LSTM 7 13 = i0,i4 802,40
+kernel ai.onnx LayerNormalization 1 16 = i0!,i1!,o1! 800,800,800 2,2,2
+kernel ai.onnx LayerNormalization 17 0 = i0!,o1 802,2
+kernel ai.onnx LeakyRelu 16 0 = i0! 2
+kernel ai.onnx LeakyRelu 6 15 = i0! 2
+kernel ai.onnx Less 13 0 = i0!,o0 8c2,200
+kernel ai.onnx Less 7 8 = i0!,o0 802,200
+kernel ai.onnx Less 9 12 = i0!,o0 8c2,200
+kernel ai.onnx LessOrEqual 12 15 = i0!,o0 8c2,200
+kernel ai.onnx LessOrEqual 16 0 = i0!,o0 8c2,200
+kernel ai.onnx Log 13 0 = i0! 802
+kernel ai.onnx Log 6 12 = i0! 802
+kernel ai.onnx LogSoftmax 1 10 = i0! 802
+kernel ai.onnx LogSoftmax 11 12 = i0! 802
+kernel ai.onnx LogSoftmax 13 0 = i0! 802
+kernel ai.onnx Loop 1 10 = i0,i1,i2 80,200,13ffe
+kernel ai.onnx Loop 11 12 = i0,i1,i2 80,200,13ffe
+kernel ai.onnx Loop 13 15 = i0,i1,i2 80,200,13ffe
+kernel ai.onnx Loop 16 18 = i0,i1,i2 80,200,13ffe
+kernel ai.onnx Loop 19 0 = i0,i1,i2 80,200,1f3ffe
+kernel ai.onnx LpNormalization 1 0 = i0! 802
+kernel ai.onnx LpPool 11 17 = i0! 2
+kernel ai.onnx LpPool 18 0 = i0! 2
+kernel ai.onnx LpPool 2 10 = i0! 2
+kernel ai.onnx MatMul 1 8 = i0! 802
+kernel ai.onnx MatMul 13 0 = i0 38c2
+kernel ai.onnx MatMul 9 12 = i0 38c2
+kernel ai.onnx MatMulInteger 10 0 = i0!,i1,o0 8,8,40 4,c,40
+kernel ai.onnx Max 12 12 = i0 3cc2
+kernel ai.onnx Max 13 0 = i0 3cc2
+kernel ai.onnx Max 6 7 = i0! 2
+kernel ai.onnx Max 8 11 = i0 802
+kernel ai.onnx MaxPool 1 7 = i0! 2
+kernel ai.onnx MaxPool 12 0 = i0,o1 80e,80
+kernel ai.onnx MaxPool 8 11 = i0,o1 802,80
+kernel ai.onnx MaxRoiPool 1 0 = i0! 2
+kernel ai.onnx MaxUnpool 11 0 = i0!,i1 2,80
+kernel ai.onnx MaxUnpool 9 10 = i0!,i1 2,80
+kernel ai.onnx Mean 13 0 = i0! 2
+kernel ai.onnx Mean 6 7 = i0! 2
+kernel ai.onnx Mean 8 12 = i0! 2
+kernel ai.onnx MeanVarianceNormalization 1 8 = i0! 2
+kernel ai.onnx MeanVarianceNormalization 13 0 = i0! 2
+kernel ai.onnx MeanVarianceNormalization 9 12 = i0! 2
+kernel ai.onnx MelWeightMatrix 17 0 = i0,i3,o0 c0,2,38fe
+kernel ai.onnx Min 12 12 = i0 3cc2
+kernel ai.onnx Min 13 0 = i0 3cc2
+kernel ai.onnx Min 6 7 = i0! 2
+kernel ai.onnx Min 8 11 = i0 802
+kernel ai.onnx Mod 10 12 = i0 3cfe
+kernel ai.onnx Mod 13 0 = i0 3cfe
+kernel ai.onnx Mul 13 13 = i0! 8c2
+kernel ai.onnx Mul 14 0 = i0! 8c2
+kernel ai.onnx Mul 7 12 = i0! 8c2
+kernel ai.onnx Multinomial 7 0 = i0!,o0 2,c0
+kernel ai.onnx Neg 13 0 = i0! 8ca
+kernel ai.onnx Neg 6 12 = i0! 8ca
+kernel ai.onnx NonMaxSuppression 10 10
+kernel ai.onnx NonMaxSuppression 11 0
+kernel ai.onnx NonZero 13 0 = i0! 2c6
+kernel ai.onnx NonZero 9 12 = i0! 2c6
+kernel ai.onnx Not 1 0 = i0 200
+kernel ai.onnx OneHot 11 0 = i0!,i1!,i2! c2,2,2 82,80,80 82,80,100 c0,40,2 80,2,40 80,80,2
+kernel ai.onnx OneHot 9 10 = i0!,i1!,i2! c2,2,2 82,80,80 82,80,100 c0,40,2 80,2,40 80,80,2
+kernel ai.onnx Optional 15 0 = i0,o0 13ffe,0
+kernel ai.onnx OptionalGetElement 15 17 = i0,o0 0,13ffe
+kernel ai.onnx OptionalGetElement 18 0 = i0,o0 13ffe,13ffe
+kernel ai.onnx OptionalHasElement 15 17 = i0,o0 0,200
+kernel ai.onnx OptionalHasElement 18 0 = i0,o0 13ffe,200
+kernel ai.onnx Or 7 0 = i0,o0 200,200
+kernel ai.onnx PRelu 16 0 = i0! 2
+kernel ai.onnx PRelu 7 8 = i0! 2
+kernel ai.onnx PRelu 9 15 = i0! 2
+kernel ai.onnx Pad 11 12 = i0 38ce
+kernel ai.onnx Pad 13 17 = i0 3ace
+kernel ai.onnx Pad 18 18 = i0 3ace
+kernel ai.onnx Pad 19 0 = i0 3ace
+kernel ai.onnx Pad 2 10 = i0 802
+kernel ai.onnx ParametricSoftplus 1 0 = i0! 2
+kernel ai.onnx Pow 12 12 = i0,i1 8c2,8c2
+kernel ai.onnx Pow 13 14 = i0,i1 8c2,8c2
+kernel ai.onnx Pow 15 0 = i0,i1 8c2,8c2
+kernel ai.onnx Pow 7 11 = i0 802
+kernel ai.onnx QLinearConv 10 0 = i0!,i3,i7!,i8 8,8,8,40 4,c,4,40
+kernel ai.onnx QLinearMatMul 10 0 = i0!,i3,i7! 8,8,8 4,c,4
+kernel ai.onnx QuantizeLinear 10 12 = i0,i2! 2,8 2,4
+kernel ai.onnx QuantizeLinear 13 18 = i0,i2! 2,8 2,4
+kernel ai.onnx QuantizeLinear 19 0 = i0,i2! 402,20000 402,40000 402,80000 402,100000 402,8 402,4
+kernel ai.onnx RNN 14 0 = i0!,i4 2,40
+kernel ai.onnx RNN 7 13 = i0!,i4 2,40
+kernel ai.onnx RandomNormal 1 0 = o0 802
+kernel ai.onnx RandomNormalLike 1 0 = i0,o0 13ffe,802
+kernel ai.onnx RandomUniform 1 0 = o0 802
+kernel ai.onnx RandomUniformLike 1 0 = i0,o0 13ffe,802
+kernel ai.onnx Range 11 0 = i0 8e2
+kernel ai.onnx Reciprocal 13 0 = i0! 802
+kernel ai.onnx Reciprocal 6 12 = i0! 802
+kernel ai.onnx ReduceL1 1 10 = i0! c2
+kernel ai.onnx ReduceL1 11 12 = i0! c2
+kernel ai.onnx ReduceL1 13 17 = i0! c2
+kernel ai.onnx ReduceL1 18 0 = i0! c2
+kernel ai.onnx ReduceL2 1 10 = i0! c2
+kernel ai.onnx ReduceL2 11 12 = i0! c2
+kernel ai.onnx ReduceL2 13 17 = i0! c2
+kernel ai.onnx ReduceL2 18 0 = i0! c2
+kernel ai.onnx ReduceLogSum 1 10 = i0! c2
+kernel ai.onnx ReduceLogSum 11 12 = i0! c2
+kernel ai.onnx ReduceLogSum 13 17 = i0! c2
+kernel ai.onnx ReduceLogSum 18 0 = i0! c2
+kernel ai.onnx ReduceLogSumExp 1 10 = i0! 8c2
+kernel ai.onnx ReduceLogSumExp 11 12 = i0! 8c2
+kernel ai.onnx ReduceLogSumExp 13 17 = i0! 8c2
+kernel ai.onnx ReduceLogSumExp 18 0 = i0! 8c2
+kernel ai.onnx ReduceMax 1 10 = i0! 8c2
+kernel ai.onnx ReduceMax 11 11 = i0! 8c2
+kernel ai.onnx ReduceMax 12 12 = i0! 8ce
+kernel ai.onnx ReduceMax 13 17 = i0! 8ce
+kernel ai.onnx ReduceMax 18 19 = i0! 8ce
+kernel ai.onnx ReduceMax 20 0 = i0! ace
+kernel ai.onnx ReduceMean 1 10 = i0! 842
+kernel ai.onnx ReduceMean 11 12 = i0! 842
+kernel ai.onnx ReduceMean 13 17 = i0! 842
+kernel ai.onnx ReduceMean 18 0 = i0! 842
+kernel ai.onnx ReduceMin 1 10 = i0! 8c2
+kernel ai.onnx ReduceMin 11 11 = i0! 8c2
+kernel ai.onnx ReduceMin 12 12 = i0! 8ce
+kernel ai.onnx ReduceMin 13 17 = i0! 8ce
+kernel ai.onnx ReduceMin 18 19 = i0! 8ce
+kernel ai.onnx ReduceMin 20 0 = i0! ace
+kernel ai.onnx ReduceProd 1 10 = i0! c2
+kernel ai.onnx ReduceProd 11 12 = i0! c2
+kernel ai.onnx ReduceProd 13 17 = i0! c2
+kernel ai.onnx ReduceProd 18 0 = i0! c2
+kernel ai.onnx ReduceSum 1 10 = i0! 8c2
+kernel ai.onnx ReduceSum 11 12 = i0! 8c2
+kernel ai.onnx ReduceSum 13 0 = i0! 8c2
+kernel ai.onnx ReduceSumSquare 1 10 = i0! 8c2
+kernel ai.onnx ReduceSumSquare 11 12 = i0! 8c2
+kernel ai.onnx ReduceSumSquare 13 17 = i0! 8c2
+kernel ai.onnx ReduceSumSquare 18 0 = i0! 8c2
+kernel ai.onnx RegexFullMatch 20 0 = i0,o0 100,200
+kernel ai.onnx Relu 13 13 = i0! 802
+kernel ai.onnx Relu 14 0 = i0! 84a
+kernel ai.onnx Relu 6 12 = i0! 802
+kernel ai.onnx Reshape 1 4 = i0 13ffe
+kernel ai.onnx Reshape 13 13 = i0 13ffe
+kernel ai.onnx Reshape 14 18 = i0 13ffe
+kernel ai.onnx Reshape 19 0 = i0 1f3ffe
+kernel ai.onnx Reshape 5 12 = i0 13ffe
+kernel ai.onnx Resize 10 10 = i0! 4e
+kernel ai.onnx Resize 11 12 = i0! 4e
+kernel ai.onnx Resize 13 17 = i0! 4e
+kernel ai.onnx Resize 18 18 = i0! 4e
+kernel ai.onnx Resize 19 0 = i0! 4e
+kernel ai.onnx ReverseSequence 10 0 = i0 13ffe
+kernel ai.onnx RoiAlign 10 15 = i0!,i2 802,80
+kernel ai.onnx RoiAlign 16 0 = i0!,i2 802,80
+kernel ai.onnx Round 11 0 = i0! c02
+kernel ai.onnx STFT 17 0 = i0,i1 802,c0
+kernel ai.onnx Scale 1 0 = i0! 2
+kernel ai.onnx ScaledTanh 1 0 = i0! 2
+kernel ai.onnx Scan 11 15 = i0 13ffe
+kernel ai.onnx Scan 16 18 = i0 13ffe
+kernel ai.onnx Scan 19 0 = i0 1f3ffe
+kernel ai.onnx Scan 8 8 = i0,i1 80,13ffe
+kernel ai.onnx Scan 9 10 = i0 13ffe
+kernel ai.onnx Scatter 9 10 = i0,i1 13ffe,c0
+kernel ai.onnx ScatterElements 11 12 = i0,i1 13ffe,c0
+kernel ai.onnx ScatterElements 13 15 = i0,i1 13ffe,c0
+kernel ai.onnx ScatterElements 16 17 = i0,i1 13ffe,c0
+kernel ai.onnx ScatterElements 18 0 = i0,i1 13ffe,c0
+kernel ai.onnx ScatterND 11 12 = i0 13ffe
+kernel ai.onnx ScatterND 13 15 = i0 13ffe
+kernel ai.onnx ScatterND 16 17 = i0 13ffe
+kernel ai.onnx ScatterND 18 0 = i0 13ffe
+kernel ai.onnx Selu 6 0 = i0! 2
+kernel ai.onnx SequenceAt 11 0 = i0,i1,o0 0,c0,13ffe
+kernel ai.onnx SequenceConstruct 11 0 = i0,o0 13ffe,0
+kernel ai.onnx SequenceEmpty 11 0 = o0 0
+kernel ai.onnx SequenceErase 11 0 = i0,i1 0,c0
+kernel ai.onnx SequenceInsert 11 0 = i0,i2 0,c0
+kernel ai.onnx SequenceLength 11 0 = i0,o0 0,80
+kernel ai.onnx Shape 1 12 = i0,o0 13ffe,80
+kernel ai.onnx Shape 13 14 = i0,o0 13ffe,80
+kernel ai.onnx Shape 15 18 = i0,o0 13ffe,80
+kernel ai.onnx Shape 19 0 = i0,o0 1f3ffe,80
+kernel ai.onnx Shrink 9 0 = i0 13cfe
+kernel ai.onnx Sigmoid 13 0 = i0! 802
+kernel ai.onnx Sigmoid 6 12 = i0! 802
+kernel ai.onnx Sign 13 0 = i0 13cfe
+kernel ai.onnx Sign 9 12 = i0 13cfe
+kernel ai.onnx SimplifiedLayerNormalization 1 0 = i0!,i1!,o1! 800,800,800 2,2,2
+kernel ai.onnx Sin 7 0 = i0! 802
+kernel ai.onnx Sinh 9 0 = i0! 2
+kernel ai.onnx Size 1 12 = i0,o0 3bfe,80
+kernel ai.onnx Size 13 18 = i0,o0 3bfe,80
+kernel ai.onnx Size 19 0 = i0,o0 3bfe,80
+kernel ai.onnx Slice 1 9 = i0 13ffe
+kernel ai.onnx Slice 10 10 = i0,i1 13ffe,c0
+kernel ai.onnx Slice 11 12 = i0,i1 13ffe,c0
+kernel ai.onnx Slice 13 0 = i0,i1 13ffe,c0
+kernel ai.onnx Softmax 1 10 = i0! 802
+kernel ai.onnx Softmax 11 12 = i0! 802
+kernel ai.onnx Softmax 13 0 = i0! 802
+kernel ai.onnx Softplus 1 0 = i0! 2
+kernel ai.onnx Softsign 1 0 = i0! 2
+kernel ai.onnx SpaceToDepth 1 12 = i0 802
+kernel ai.onnx SpaceToDepth 13 0 = i0 802
+kernel ai.onnx Split 11 12 = i0 13ffe
+kernel ai.onnx Split 13 17 = i0 13ffe
+kernel ai.onnx Split 18 0 = i0 13ffe
+kernel ai.onnx Split 2 10 = i0 13ffe
+kernel ai.onnx SplitToSequence 11 0 = i0,i1,o0 dc2,c0,0
+kernel ai.onnx Sqrt 13 0 = i0! 802
+kernel ai.onnx Sqrt 6 12 = i0! 802
+kernel ai.onnx Squeeze 1 10 = i0 13ffe
+kernel ai.onnx Squeeze 11 12 = i0 13ffe
+kernel ai.onnx Squeeze 13 0 = i0 13ffe
+kernel ai.onnx StringConcat 20 0 = i0 100
+kernel ai.onnx StringNormalizer 10 0
+kernel ai.onnx StringSplit 20 0 = i0,o0,o1 100,100,80
+kernel ai.onnx Sub 13 13 = i0! 8c2
+kernel ai.onnx Sub 14 0 = i0! 8c2
+kernel ai.onnx Sub 7 12 = i0! 8c2
+kernel ai.onnx Sum 13 0 = i0! 802
+kernel ai.onnx Sum 6 7 = i0! 802
+kernel ai.onnx Sum 8 12 = i0! 802
+kernel ai.onnx Tan 7 0 = i0! 2
+kernel ai.onnx Tanh 13 0 = i0! 802
+kernel ai.onnx Tanh 6 12 = i0! 802
+kernel ai.onnx TfIdfVectorizer 9 0 = i0,o0 1c0,2
+kernel ai.onnx ThresholdedRelu 1 9 = i0! 2
+kernel ai.onnx ThresholdedRelu 10 0 = i0! 2
+kernel ai.onnx Tile 13 0 = i0,i1 3bfe,80
+kernel ai.onnx Tile 6 12 = i0,i1 3bfe,80
+kernel ai.onnx TopK 1 9 = i0!,o1 802,80
+kernel ai.onnx TopK 10 10 = i0!,o1 802,80
+kernel ai.onnx TopK 11 0 = i0!,o1 8c2,80
+kernel ai.onnx Transpose 1 12 = i0 13ffe
+kernel ai.onnx Transpose 13 0 = i0 13ffe
+kernel ai.onnx Trilu 14 0 = i0 882
+kernel ai.onnx Unique 11 0 = i0 98a
+kernel ai.onnx Unsqueeze 1 10 = i0 13ffe
+kernel ai.onnx Unsqueeze 11 12 = i0 13ffe
+kernel ai.onnx Unsqueeze 13 0 = i0 13ffe
+kernel ai.onnx Upsample 7 8 = i0! 4e
+kernel ai.onnx Upsample 9 9 = i0! 4e
+kernel ai.onnx Where 16 0 = i1! 9c6
+kernel ai.onnx Where 9 15 = i1! 9c6
+kernel ai.onnx Xor 7 0 = i0,o0 200,200
+kernel ai.onnx.ml ArrayFeatureExtractor 1 0 = i0! 9c2
+kernel ai.onnx.ml Binarizer 1 0 = i0! 2
+kernel ai.onnx.ml CastMap 1 0 = i0,o0 0,182
+kernel ai.onnx.ml CategoryMapper 1 0 = i0,o0 180,180
+kernel ai.onnx.ml DictVectorizer 1 0 = i0!,o0! 0,800 0,2 0,80 0,100
+kernel ai.onnx.ml FeatureVectorizer 1 0 = i0 8c2
+kernel ai.onnx.ml Imputer 1 0 = i0 82
+kernel ai.onnx.ml LabelEncoder 1 1 = i0,o0 180,180
+kernel ai.onnx.ml LabelEncoder 2 3 = i0!,o0! 182,2 182,80 182,100
+kernel ai.onnx.ml LabelEncoder 4 0 = i0!,o0! 982,80 982,100 980,800 182,2 100,20
+kernel ai.onnx.ml LinearClassifier 1 0 = i0,o0 8c2,180
+kernel ai.onnx.ml LinearRegressor 1 0 = i0! 2
+kernel ai.onnx.ml Normalizer 1 0 = i0 8c2
+kernel ai.onnx.ml OneHotEncoder 1 0 = i0! 982
+kernel ai.onnx.ml SVMClassifier 1 0 = i0,o0 8c2,180
+kernel ai.onnx.ml SVMRegressor 1 0 = i0! 2
+kernel ai.onnx.ml Scaler 1 0 = i0! 8c2
+kernel ai.onnx.ml TreeEnsembleClassifier 1 2 = i0!,o0 8c2,180
+kernel ai.onnx.ml TreeEnsembleClassifier 3 0 = i0!,o0 8c2,180
+kernel ai.onnx.ml TreeEnsembleRegressor 1 2 = i0! 802
+kernel ai.onnx.ml TreeEnsembleRegressor 3 0 = i0! 802
+kernel ai.onnx.ml ZipMap 1 0 = o0 0
+kernel com.microsoft Attention 1 0 = i0! 2
+kernel com.microsoft AttnLSTM 1 0 = i0,i4 802,40
+kernel com.microsoft BeamSearch 1 0 = i5 2
+kernel com.microsoft BiasGelu 1 0 = i0! 2
+kernel com.microsoft BifurcationDetector 1 0 = i0 80
+kernel com.microsoft CDist 1 0 = i0! 802
+kernel com.microsoft ConvTransposeWithDynamicPads 1 0 = i0! 2
+kernel com.microsoft CropAndResize 1 0 = i0!,i2 2,40
+kernel com.microsoft DequantizeLinear 1 0 = i0!,i1 7c,2
+kernel com.microsoft DynamicQuantizeLSTM 1 0 = i0,i1,i4 2,c,40
+kernel com.microsoft DynamicQuantizeMatMul 1 0 = i0,i1 2,c
+kernel com.microsoft EmbedLayerNormalization 1 0 = i2 2
+kernel com.microsoft ExpandDims 1 0 = i0 13ffe
+kernel com.microsoft FastGelu 1 0 = i0! 2
+kernel com.microsoft FusedConv 1 0 = i0! 2
+kernel com.microsoft FusedGemm 1 0 = i0! 2
+kernel com.microsoft FusedMatMul 1 0 = i0! 2
+kernel com.microsoft GatherND 1 0 = i0,i1 13ffe,c0
+kernel com.microsoft Gelu 1 0 = i0! 2
+kernel com.microsoft GreedySearch 1 0 = i3 2
+kernel com.microsoft GridSample 1 0 = i0!,o0 2,2
+kernel com.microsoft Inverse 1 0 = i0 c02
+kernel com.microsoft MatMulBnb4 1 0 = i0!,i1 2,4
+kernel com.microsoft MatMulFpQ4 1 0 = i0,i1,i2 2,4,80
+kernel com.microsoft MatMulInteger16 1 0 = i0!,i1,o0 20,20,40
+kernel com.microsoft MatMulIntegerToFloat 1 0 = i0!,i1,i2 8,8,2 4,c,2
+kernel com.microsoft MatMulNBits 1 0 = i0!,i1 2,4
+kernel com.microsoft MaxpoolWithMask 1 0 = i0 2
+kernel com.microsoft MultiHeadAttention 1 0 = i0! 2
+kernel com.microsoft MurmurHash3 1 0 = i0,o0 39c2,1040
+kernel com.microsoft NGramRepeatBlock 1 0 = i0,i1 80,2
+kernel com.microsoft NhwcMaxPool 1 0 = i0! c
+kernel com.microsoft Pad 1 0 = i0! 2
+kernel com.microsoft QAttention 1 0 = i0!,i1,i2,i5 4,c,2,40
+kernel com.microsoft QEmbedLayerNormalization 1 0 = i8 2
+kernel com.microsoft QGemm 1 0 = i0!,i1,i3,i6,i8!,o0 8,2,8,40,8,a 4,2,c,40,4,6
+kernel com.microsoft QLinearAdd 1 0 = i0! c
+kernel com.microsoft QLinearAveragePool 1 0
+kernel com.microsoft QLinearConcat 1 0
+kernel com.microsoft QLinearConv 1 0 = i0!,i3,i7!,i8 8,8,8,40 4,c,4,40
+kernel com.microsoft QLinearGlobalAveragePool 1 0
+kernel com.microsoft QLinearLeakyRelu 1 0 = i0! c
+kernel com.microsoft QLinearMul 1 0 = i0! c
+kernel com.microsoft QLinearSigmoid 1 0 = i0! c
+kernel com.microsoft QLinearSoftmax 1 0 = i0 c
+kernel com.microsoft QLinearWhere 1 0 = i1 c
+kernel com.microsoft QuantizeLinear 1 0 = i0,i2! 2,20 2,8 2,10 2,4
+kernel com.microsoft QuickGelu 1 0 = i0! 2
+kernel com.microsoft Range 1 0 = i0 8e2
+kernel com.microsoft RotaryEmbedding 1 0 = i0!,i1 2,80
+kernel com.microsoft SampleOp 1 0 = i0! 2
+kernel com.microsoft Sampling 1 0 = i3 2
+kernel com.microsoft SkipLayerNormalization 1 0 = i0! 802
+kernel com.microsoft SkipSimplifiedLayerNormalization 1 0 = i0! 802
+kernel com.microsoft SparseToDenseMatMul 1 0 = i0,i1 0,38c2
+kernel com.microsoft Tokenizer 1 0 = i0 100
+kernel com.microsoft TransposeMatMul 1 0 = i0! 2
+kernel com.microsoft Trilu 1 0 = i0 882
+kernel com.microsoft Unique 1 0 = i0! 2
+kernel com.microsoft WhisperBeamSearch 1 0 = i5 2
+kernel com.microsoft WordConvEmbedding 1 0 = i0,i1 40,2
+kernel com.microsoft.nchwc AveragePool 1 0 = i0 2
+kernel com.microsoft.nchwc Conv 1 0 = i0 2
+kernel com.microsoft.nchwc GlobalAveragePool 1 0 = i0 2
+kernel com.microsoft.nchwc GlobalMaxPool 1 0 = i0 2
+kernel com.microsoft.nchwc MaxPool 1 0 = i0 2
+kernel com.microsoft.nchwc ReorderInput 1 0 = i0 2
+kernel com.microsoft.nchwc ReorderOutput 1 0 = i0 2
+kernel com.microsoft.nchwc Upsample 1 0 = i0 2
+opset ai.onnx = 20
+opset ai.onnx.ml = 4
+optimizer AttentionFusion
+optimizer BiasDropoutFusion
+optimizer BiasGeluFusion
+optimizer BiasSoftmaxFusion
+optimizer CastFloat16Transformer
+optimizer CommonSubexpressionElimination
+optimizer ConstantFolding
+optimizer ConstantSharing
+optimizer ConvActivationFusion
+optimizer ConvAddActivationFusion
+optimizer DoubleQDQPairsRemover
+optimizer DynamicQuantizeMatMulFusion
+optimizer EmbedLayerNormFusion
+optimizer EnsureUniqueDQForNodeUnit
+optimizer FastGeluFusion
+optimizer FreeDimensionOverrideTransformer
+optimizer GatherToSliceFusion
+optimizer GatherToSplitFusion
+optimizer GeluFusion
+optimizer GemmActivationFusion
+optimizer LayerNormFusion
+optimizer Level1_RuleBasedTransformer
+optimizer MatMulActivationFusion
+optimizer MatMulAddFusion
+optimizer MatMulIntegerToFloatFusion
+optimizer MatMulScaleFusion
+optimizer MatmulTransposeFusion
+optimizer MemcpyTransformer
+optimizer NchwcTransformer
+optimizer NhwcTransformer
+optimizer QDQFinalCleanupTransformer
+optimizer QDQPropagationTransformer
+optimizer QDQS8ToU8Transformer
+optimizer QDQSelectorActionTransformer
+optimizer QuickGeluFusion
+optimizer RemoveDuplicateCastTransformer
+optimizer ReshapeFusion
+optimizer RocmBlasAltImpl
+optimizer SimplifiedLayerNormFusion
+optimizer SkipLayerNormFusion
+optimizer TransposeOptimizer
+tracked ai.onnx Abs = i0 i0
+tracked ai.onnx Add = i0 i0 int32_t int64_t
+tracked ai.onnx ArgMax = i0 i0
+tracked ai.onnx ArgMin = i0 i0
+tracked ai.onnx AveragePool = i0 i0
+tracked ai.onnx BatchNormalization = i0 i0
+tracked ai.onnx BitShift = i0 i0
+tracked ai.onnx Cast = i0,o0 i0
+tracked ai.onnx Ceil = i0 i0
+tracked ai.onnx Clip = i0 i0
+tracked ai.onnx Concat = i0 i0 int32_t int64_t
+tracked ai.onnx ConstantOfShape = o0 o0
+tracked ai.onnx Conv = i0 i0
+tracked ai.onnx CumSum = i0 i0
+tracked ai.onnx DequantizeLinear = i0 i0 int32_t int8_t uint8_t
+tracked ai.onnx Div = i0 i0 int32_t int64_t
+tracked ai.onnx DynamicQuantizeLinear = o0 o0
+tracked ai.onnx Equal = i0 i0 int32_t int64_t
+tracked ai.onnx Exp = i0 i0
+tracked ai.onnx Expand = i0 i0
+tracked ai.onnx Floor = i0 i0
+tracked ai.onnx Gather = i0,i1 i0
+tracked ai.onnx GatherElements = i0,i1 i0
+tracked ai.onnx Gemm = i0 i0
+tracked ai.onnx Greater = i0 i0 int32_t int64_t
+tracked ai.onnx IsNaN = i0 i0
+tracked ai.onnx Less = i0 i0 int32_t int64_t
+tracked ai.onnx Log = i0 i0
+tracked ai.onnx LogSoftmax = i0 i0
+tracked ai.onnx LpNormalization = i0 i0
+tracked ai.onnx MatMul = i0 i0
+tracked ai.onnx Max = i0 i0
+tracked ai.onnx MaxPool = i0 i0
+tracked ai.onnx Mean = i0 i0
+tracked ai.onnx Min = i0 i0
+tracked ai.onnx Mul = i0 i0 int32_t int64_t
+tracked ai.onnx Multinomial = o0 o0
+tracked ai.onnx Neg = i0 i0 int32_t int64_t
+tracked ai.onnx NonZero = i0 i0
+tracked ai.onnx OneHot = triples
+tracked ai.onnx Pad = i0 i0
+tracked ai.onnx Pow = i0,i1 i0
+tracked ai.onnx QLinearConv = i0 i0
+tracked ai.onnx QLinearMatMul = i0 i0
+tracked ai.onnx QuantizeLinear = o0 o0
+tracked ai.onnx RandomNormal = o0 o0
+tracked ai.onnx RandomNormalLike = o0 o0
+tracked ai.onnx RandomUniform = o0 o0
+tracked ai.onnx RandomUniformLike = o0 o0
+tracked ai.onnx Range = i0 i0
+tracked ai.onnx Reciprocal = i0 i0
+tracked ai.onnx ReduceL1 = i0 i0
+tracked ai.onnx ReduceL2 = i0 i0
+tracked ai.onnx ReduceLogSum = i0 i0
+tracked ai.onnx ReduceLogSumExp = i0 i0
+tracked ai.onnx ReduceMax = i0 i0
+tracked ai.onnx ReduceMean = i0 i0
+tracked ai.onnx ReduceMin = i0 i0
+tracked ai.onnx ReduceProd = i0 i0
+tracked ai.onnx ReduceSum = i0 i0
+tracked ai.onnx ReduceSumSquare = i0 i0
+tracked ai.onnx Relu = i0 i0
+tracked ai.onnx Resize = i0 i0
+tracked ai.onnx ReverseSequence = i0 i0
+tracked ai.onnx RoiAlign = i0 i0
+tracked ai.onnx Round = i0 i0
+tracked ai.onnx Scatter = i0 i0
+tracked ai.onnx ScatterElements = i0 i0
+tracked ai.onnx ScatterND = i0 i0
+tracked ai.onnx Shrink = i0 i0
+tracked ai.onnx Sigmoid = i0 i0
+tracked ai.onnx Sign = i0 i0
+tracked ai.onnx Sin = i0 i0
+tracked ai.onnx Slice = i0,i1 i0
+tracked ai.onnx Softmax = i0 i0
+tracked ai.onnx Split = i0 i0
+tracked ai.onnx SplitToSequence = i0 i0
+tracked ai.onnx Sqrt = i0 i0
+tracked ai.onnx Sub = i0 i0 int32_t int64_t
+tracked ai.onnx Sum = i0 i0
+tracked ai.onnx Tanh = i0 i0
+tracked ai.onnx TopK = i0 i0
+tracked ai.onnx Transpose = i0 i0
+tracked ai.onnx Unique = i0 i0
+tracked ai.onnx Where = i1 i1
+tracked com.microsoft QLinearAdd = i0 i0
+tracked com.microsoft QLinearConv = i0 i0
+tracked com.microsoft QLinearMul = i0 i0
+types = BFloat16 Float8E4M3FN Float8E4M3FNUZ Float8E5M2 Float8E5M2FNUZ MLFloat16 bool double float int16_t int32_t int64_t int8_t std::string uint16_t uint32_t uint64_t uint8_t
+versions Abs = 1 6 13
+versions Acos = 7
+versions Acosh = 9
+versions Add = 1 6 7 13 14
+versions Affine = 1 10
+versions AffineGrid = 20
+versions And = 1 7
+versions ArgMax = 1 11 12 13
+versions ArgMin = 1 11 12 13
+versions Asin = 7
+versions Asinh = 9
+versions Atan = 7
+versions Atanh = 9
+versions AveragePool = 1 7 10 11 19
+versions BatchNormalization = 1 6 7 9 14 15
+versions Bernoulli = 15
+versions BitShift = 11
+versions BitwiseAnd = 18
+versions BitwiseNot = 18
+versions BitwiseOr = 18
+versions BitwiseXor = 18
+versions BlackmanWindow = 17
+versions Cast = 1 6 9 13 19
+versions CastLike = 15 19
+versions Ceil = 1 6 13
+versions Celu = 12
+versions CenterCropPad = 18
+versions Clip = 1 6 11 12 13
+versions Col2Im = 18
+versions Compress = 9 11
+versions Concat = 1 4 11 13
+versions ConcatFromSequence = 11
+versions Constant = 1 9 11 12 13 19
+versions ConstantOfShape = 9 20
+versions Conv = 1 11
+versions ConvInteger = 10
+versions ConvTranspose = 1 11
+versions Cos = 7
+versions Cosh = 9
+versions Crop = 1 10
+versions CumSum = 11 14
+versions DFT = 17 20
+versions DeformConv = 19
+versions DepthToSpace = 1 11 13
+versions DequantizeLinear = 10 13 19
+versions Det = 11
+versions DisentangledAttention_TRT = 1
+versions Div = 1 6 7 13 14
+versions Dropout = 1 6 7 10 12 13
+versions DynamicQuantizeLinear = 11
+versions DynamicSlice = 1 10
+versions EfficientNMS_TRT = 1
+versions Einsum = 12
+versions Elu = 1 6
+versions Equal = 1 7 11 13 19
+versions Erf = 9 13
+versions Exp = 1 6 13
+versions Expand = 8 13
+versions EyeLike = 9
+versions Flatten = 1 9 11 13
+versions Floor = 1 6 13
+versions GRU = 1 3 7 14
+versions GRUUnit = 1 10
+versions Gather = 1 11 13
+versions GatherElements = 11 13
+versions GatherND = 11 12 13
+versions Gelu = 20
+versions Gemm = 1 6 7 9 11 13
+versions GivenTensorFill = 1 10
+versions GlobalAveragePool = 1
+versions GlobalLpPool = 1 2
+versions GlobalMaxPool = 1
+versions Greater = 1 7 9 13
+versions GreaterOrEqual = 12 16
+versions GridSample = 16 20
+versions GroupNormalization = 18
+versions HammingWindow = 17
+versions HannWindow = 17
+versions HardSigmoid = 1 6
+versions HardSwish = 14
+versions Hardmax = 1 11 13
+versions Identity = 1 13 14 16 19
+versions If = 1 11 13 16 19
+versions ImageDecoder = 20
+versions ImageScaler = 1 10
+versions InstanceNormalization = 1 6
+versions IsInf = 10 20
+versions IsNaN = 9 13 20
+versions LRN = 1 13
+versions LSTM = 1 7 14
+versions LayerNormalization = 1 17
+versions LeakyRelu = 1 6 16
+versions Less = 1 7 9 13
+versions LessOrEqual = 12 16
+versions Log = 1 6 13
+versions LogSoftmax = 1 11 13
+versions Loop = 1 11 13 16 19
+versions LpNormalization = 1
+versions LpPool = 1 2 11 18
+versions MatMul = 1 9 13
+versions MatMulInteger = 10
+versions Max = 1 6 8 12 13
+versions MaxPool = 1 8 10 11 12
+versions MaxRoiPool = 1
+versions MaxUnpool = 9 11
+versions Mean = 1 6 8 13
+versions MeanVarianceNormalization = 1 9 13
+versions MelWeightMatrix = 17
+versions MemcpyFromHost = 1
+versions MemcpyToHost = 1
+versions Min = 1 6 8 12 13
+versions Mish = 18
+versions Mod = 10 13
+versions Mul = 1 6 7 13 14
+versions MultilevelCropAndResize_TRT = 1
+versions Multinomial = 7
+versions Neg = 1 6 13
+versions NegativeLogLikelihoodLoss = 12 13
+versions NonMaxSuppression = 10 11
+versions NonZero = 9 13
+versions Not = 1
+versions OneHot = 9 11
+versions Optional = 15
+versions OptionalGetElement = 15 18
+versions OptionalHasElement = 15 18
+versions Or = 1 7
+versions PRelu = 1 6 7 9 16
+versions Pad = 1 2 11 13 18 19
+versions ParametricSoftplus = 1 10
+versions Pow = 1 7 12 13 15
+versions PyramidROIAlign_TRT = 1
+versions QLinearConv = 10
+versions QLinearMatMul = 10
+versions QuantizeLinear = 10 13 19
+versions RNN = 1 7 14
+versions RandomNormal = 1
+versions RandomNormalLike = 1
+versions RandomUniform = 1
+versions RandomUniformLike = 1
+versions Range = 11
+versions Reciprocal = 1 6 13
+versions ReduceL1 = 1 11 13 18
+versions ReduceL2 = 1 11 13 18
+versions ReduceLogSum = 1 11 13 18
+versions ReduceLogSumExp = 1 11 13 18
+versions ReduceMax = 1 11 12 13 18 20
+versions ReduceMean = 1 11 13 18
+versions ReduceMin = 1 11 12 13 18 20
+versions ReduceProd = 1 11 13 18
+versions ReduceSum = 1 11 13
+versions ReduceSumSquare = 1 11 13 18
+versions RegexFullMatch = 20
+versions Relu = 1 6 13 14
+versions Reshape = 1 5 13 14 19
+versions Resize = 10 11 13 18 19
+versions ReverseSequence = 10
+versions RoiAlign = 10 16
+versions Round = 11
+versions STFT = 17
+versions Scale = 1 10
+versions ScaledTanh = 1 10
+versions Scan = 8 9 11 16 19
+versions Scatter = 9 11
+versions ScatterElements = 11 13 16 18
+versions ScatterND = 11 13 16 18
+versions Selu = 1 6
+versions SequenceAt = 11
+versions SequenceConstruct = 11
+versions SequenceEmpty = 11
+versions SequenceErase = 11
+versions SequenceInsert = 11
+versions SequenceLength = 11
+versions SequenceMap = 17
+versions Shape = 1 13 15 19
+versions Shrink = 9
+versions Sigmoid = 1 6 13
+versions Sign = 9 13
+versions SimplifiedLayerNormalization = 1
+versions Sin = 7
+versions Sinh = 9
+versions Size = 1 13 19
+versions Slice = 1 10 11 13
+versions Softmax = 1 11 13
+versions SoftmaxCrossEntropyLoss = 12 13
+versions Softplus = 1
+versions Softsign = 1
+versions SpaceToDepth = 1 13
+versions Split = 1 2 11 13 18
+versions SplitToSequence = 11
+versions Sqrt = 1 6 13
+versions Squeeze = 1 11 13
+versions StringConcat = 20
+versions StringNormalizer = 10
+versions StringSplit = 20
+versions Sub = 1 6 7 13 14
+versions Sum = 1 6 8 13
+versions Tan = 7
+versions Tanh = 1 6 13
+versions TfIdfVectorizer = 9
+versions ThresholdedRelu = 1 10
+versions Tile = 1 6 13
+versions TopK = 1 10 11
+versions Transpose = 1 13
+versions Trilu = 14
+versions Unique = 11
+versions Unsqueeze = 1 11 13
+versions Upsample = 1 7 9 10
+versions Where = 9 16
+versions Xor = 1 7
@1.18.1
+body ai.onnx CastLike 21 = 21 Cast T1 > T2
+body ai.onnx GroupNormalization 21 = 21 Add T T > T ; Add float float > float ; Cast T > T ; Cast T > float ; Cast float > T ; Cast float > float ; Concat int64 int64 int64 > int64 ; Div float float > float ; Div int64 int64 > int64 ; Mul T T > T ; Mul float float > float ; ReduceMean float int64 > float ; Reshape T int64 > T ; Reshape float int64 > float ; Shape T > int64 ; Shape float > int64 ; Sqrt float > float ; Sub float float > float
+ir = 10
-kernel ai.onnx Cast 19 0
+kernel ai.onnx Cast 19 20 = i0,o0 1f3ffe,1f3ffe
+kernel ai.onnx Cast 21 0 = i0,o0 1f3ffe,1f3ffe
-kernel ai.onnx ConstantOfShape 20 0
+kernel ai.onnx ConstantOfShape 20 20 = i0,o0 80,1f3efe
+kernel ai.onnx ConstantOfShape 21 0 = i0,o0 80,1f3efe
+kernel ai.onnx ConstantOfShape 9 19 = i0,o0 80,13efe
-kernel ai.onnx DequantizeLinear 19 0
+kernel ai.onnx DequantizeLinear 19 20 = i0!,i1 1e004c,402
+kernel ai.onnx DequantizeLinear 21 0 = i0!,i1 1e007c,402
-kernel ai.onnx Flatten 13 0
+kernel ai.onnx Flatten 13 20 = i0 13ffe
+kernel ai.onnx Flatten 21 0 = i0 13ffe
+kernel ai.onnx Gelu 20 0 = i0! 2
-kernel ai.onnx Identity 19 0
+kernel ai.onnx Identity 19 20 = i0 1f3ffe
+kernel ai.onnx Identity 21 0 = i0 1f3ffe
-kernel ai.onnx If 19 0
+kernel ai.onnx If 19 20 = i0,o0 200,1f3ffe
+kernel ai.onnx If 21 0 = i0,o0 200,1f3ffe
+kernel ai.onnx IsInf 20 0 = i0,o0 1f0c02,200
+kernel ai.onnx IsNaN 20 0 = i0!,o0 1f0c02,200
-kernel ai.onnx Loop 19 0
+kernel ai.onnx Loop 19 20 = i0,i1,i2 80,200,1f3ffe
+kernel ai.onnx Loop 21 0 = i0,i1,i2 80,200,1f3ffe
-kernel ai.onnx Pad 19 0
+kernel ai.onnx Pad 19 20 = i0 3ace
+kernel ai.onnx Pad 21 0 = i0 3ace
-kernel ai.onnx QuantizeLinear 19 0
+kernel ai.onnx QuantizeLinear 19 20 = i0,i2! 402,20000 402,40000 402,80000 402,100000 402,8 402,4
+kernel ai.onnx QuantizeLinear 21 0 = i0,i2! 402,20000 402,40000 402,80000 402,100000 402,20 402,8 402,10 402,4
-kernel ai.onnx Reshape 19 0
+kernel ai.onnx Reshape 19 20 = i0 13ffe
+kernel ai.onnx Reshape 21 0 = i0 1f3ffe
-kernel ai.onnx Scan 19 0
+kernel ai.onnx Scan 19 20 = i0 1f3ffe
+kernel ai.onnx Scan 21 0 = i0 1f3ffe
-kernel ai.onnx Shape 19 0
+kernel ai.onnx Shape 19 20 = i0,o0 13ffe,80
+kernel ai.onnx Shape 21 0 = i0,o0 1f3ffe,80
-kernel ai.onnx Size 19 0
+kernel ai.onnx Size 19 20 = i0,o0 3bfe,80
+kernel ai.onnx Size 21 0 = i0,o0 3bfe,80
-kernel ai.onnx Squeeze 13 0
+kernel ai.onnx Squeeze 13 20 = i0 13ffe
+kernel ai.onnx Squeeze 21 0 = i0 13ffe
-kernel ai.onnx Transpose 13 0
+kernel ai.onnx Transpose 13 20 = i0 13ffe
+kernel ai.onnx Transpose 21 0 = i0 13ffe
-kernel ai.onnx Unsqueeze 13 0
+kernel ai.onnx Unsqueeze 13 20 = i0 13ffe
+kernel ai.onnx Unsqueeze 21 0 = i0 13ffe
+kernel com.microsoft GroupQueryAttention 1 0 = i0!,i5 2,40
+kernel com.microsoft MatMulNBits 1 0 = i0!,i1,i3,i4 2,4,6,40
+opset ai.onnx = 21
+opset ai.onnx.ml = 5
+optimizer GatherSliceToSplitFusion
-optimizer GatherToSplitFusion
+optimizer ShapeInputMerge
+versions Cast = 1 6 9 13 19 21
+versions CastLike = 15 19 21
+versions Constant = 1 9 11 12 13 19 21
+versions ConstantOfShape = 9 20 21
+versions DequantizeLinear = 10 13 19 21
+versions Flatten = 1 9 11 13 21
+versions GroupNormalization = 18 21
+versions Identity = 1 13 14 16 19 21
+versions If = 1 11 13 16 19 21
+versions Loop = 1 11 13 16 19 21
+versions Pad = 1 2 11 13 18 19 21
+versions QLinearMatMul = 10 21
+versions QuantizeLinear = 10 13 19 21
+versions Reshape = 1 5 13 14 19 21
+versions Scan = 8 9 11 16 19 21
+versions Shape = 1 13 15 19 21
+versions Size = 1 13 19 21
+versions Squeeze = 1 11 13 21
+versions Transpose = 1 13 21
+versions Unsqueeze = 1 11 13 21
@1.19.2
+kernel ai.onnx Clip 12 12 = i0 3cce
+kernel ai.onnx Clip 13 0 = i0 3cce
+kernel ai.onnx DequantizeLinear 21 0 = i0!,i1 7e007c,402
+kernel ai.onnx QuantizeLinear 21 0 = i0,i2! 402,20000 402,40000 402,80000 402,100000 402,20 402,400000 402,8 402,10 402,200000 402,4
+kernel ai.onnx Transpose 21 0 = i0 7f3ffe
+kernel ai.onnx Trilu 14 0 = i0 a82
+kernel com.microsoft DequantizeLinear 1 0 = i0!,i1 60007c,2
+kernel com.microsoft QuantizeLinear 1 0 = i0,i2! 2,20 2,400000 2,8 2,10 2,200000 2,4
+kernel com.microsoft SparseAttention 1 0 = i0!,i5 2,40
+optimizer Level2_RuleBasedTransformer
+optimizer MatMulNBitsFusion
-optimizer ShapeInputMerge
@1.20.1
+kernel ai.onnx ArgMax 1 10 = i0! 8ce
+kernel ai.onnx ArgMax 11 12 = i0! 8ce
+kernel ai.onnx ArgMax 13 0 = i0! 8ce
+kernel ai.onnx ArgMin 1 10 = i0! 8ce
+kernel ai.onnx ArgMin 11 12 = i0! 8ce
+kernel ai.onnx ArgMin 13 0 = i0! 8ce
+kernel ai.onnx LayerNormalization 1 16 = i0!,i1!,o1! 800,800,800 2,2,2 400,400,400
+kernel ai.onnx LayerNormalization 17 0 = i0!,o1 c02,2
-kernel ai.onnx QLinearMatMul 10 0
+kernel ai.onnx QLinearMatMul 10 20 = i0!,i3,i7! 8,8,8 4,c,4
+kernel ai.onnx QLinearMatMul 21 0 = i0!,i1,i3,i7! 8,2,8,8 4,2,c,4
+kernel ai.onnx ReduceL1 1 10 = i0! 8c2
+kernel ai.onnx ReduceL1 11 12 = i0! 8c2
+kernel ai.onnx ReduceL1 13 17 = i0! 8c2
+kernel ai.onnx ReduceL1 18 0 = i0! 8c2
+kernel ai.onnx ReduceL2 1 10 = i0! 8c2
+kernel ai.onnx ReduceL2 11 12 = i0! 8c2
+kernel ai.onnx ReduceL2 13 17 = i0! 8c2
+kernel ai.onnx ReduceL2 18 0 = i0! 8c2
+kernel ai.onnx ReduceLogSum 1 10 = i0! 8c2
+kernel ai.onnx ReduceLogSum 11 12 = i0! 8c2
+kernel ai.onnx ReduceLogSum 13 17 = i0! 8c2
+kernel ai.onnx ReduceLogSum 18 0 = i0! 8c2
+kernel ai.onnx ReduceMean 1 10 = i0! 8c2
+kernel ai.onnx ReduceMean 11 12 = i0! 8c2
+kernel ai.onnx ReduceMean 13 17 = i0! 8c2
+kernel ai.onnx ReduceMean 18 0 = i0! 8c2
+kernel ai.onnx ReduceProd 1 10 = i0! 8c2
+kernel ai.onnx ReduceProd 11 12 = i0! 8c2
+kernel ai.onnx ReduceProd 13 17 = i0! 8c2
+kernel ai.onnx ReduceProd 18 0 = i0! 8c2
+kernel ai.onnx SimplifiedLayerNormalization 1 0 = i0!,i1!,o1! 800,800,800 2,2,2 400,400,400
+kernel com.microsoft DecoderMaskedMultiHeadAttention 1 0 = i0! 2
+kernel com.microsoft DynamicTimeWarping 1 0 = i0,o0 2,40
+kernel com.microsoft GatherBlockQuantized 1 0 = i0!,i1!,i2 600000,40,402 600000,80,402
+kernel com.microsoft GroupQueryAttention 1 0 = i0!,i5 402,40
+kernel com.microsoft MatMulNBits 1 0 = i0!,i1,i3,i4 402,4,406,40
+kernel com.microsoft RotaryEmbedding 1 0 = i0!,i1 402,80
+kernel com.microsoft SkipLayerNormalization 1 0 = i0! c02
+kernel com.microsoft SkipSimplifiedLayerNormalization 1 0 = i0! c02
+kernel com.microsoft UnfoldTensor 1 0 = i0 13ffe
@1.21.1
+body ai.onnx Bernoulli 22 = 22 Cast bool > T2 ; Greater T1 T1 > bool ; RandomUniformLike T1 > T1
+body ai.onnx Elu 22 = 18 CastLike float T > T ; Exp T > T ; Less T T > bool ; Mul T T > T ; Sub T T > T ; Where bool T T > T
+body ai.onnx HardSigmoid 22 = 18 Add T T > T ; CastLike float T > T ; Max T T > T ; Min T T > T ; Mul T T > T
+body ai.onnx HardSwish 22 = 22 HardSigmoid T > T ; Mul T T > T
+body ai.onnx Mish 22 = 22 Mul T T > T ; Softplus T > T ; Tanh T > T
+body ai.onnx NegativeLogLikelihoodLoss 22 = 22 ?Cast Tind > int64 ; ?Cast float > T ; ?Div T T > T ; ?Equal int64 int64 > bool ; ?Gather T Tind > T ; GatherElements T Tind > T ; ?Mul T T > T ; Neg T > T ; ?ReduceMean T > T ; ?ReduceSum T > T ; Slice T int64 int64 > T ; Squeeze T int64 > T ; ?Squeeze bool int64 > bool ; ?Sub Tind Tind > Tind ; Unsqueeze Tind int64 > Tind ; ?Where bool T T > T ; ?Where bool Tind Tind > Tind
+body ai.onnx Selu 22 = 18 CastLike float T > T ; Exp T > T ; Less T T > bool ; Mul T T > T ; Sub T T > T ; Where bool T T > T
+body ai.onnx Softplus 22 = 18 Add T T > T ; CastLike float T > T ; Exp T > T ; Log T > T
+body ai.onnx Softsign 22 = 18 Abs T > T ; Add T T > T ; CastLike float T > T ; Div T T > T
+body ai.onnx ThresholdedRelu 22 = 18 CastLike float T > T ; Less T T > bool ; Where bool T T > T
+kernel ai.onnx Acos 22 0 = i0! 2
-kernel ai.onnx Acos 7 0
+kernel ai.onnx Acos 7 21 = i0! 2
+kernel ai.onnx Acosh 22 0 = i0! 2
-kernel ai.onnx Acosh 9 0
+kernel ai.onnx Acosh 9 21 = i0! 2
+kernel ai.onnx Add 13 13 = i0! 38c2
+kernel ai.onnx Add 14 0 = i0! 38fe
+kernel ai.onnx Add 7 12 = i0! 38c2
+kernel ai.onnx Asin 22 0 = i0! 2
-kernel ai.onnx Asin 7 0
+kernel ai.onnx Asin 7 21 = i0! 2
+kernel ai.onnx Asinh 22 0 = i0! 2
-kernel ai.onnx Asinh 9 0
+kernel ai.onnx Asinh 9 21 = i0! 2
+kernel ai.onnx Atan 22 0 = i0! 2
-kernel ai.onnx Atan 7 0
+kernel ai.onnx Atan 7 21 = i0! 2
+kernel ai.onnx Atanh 22 0 = i0! 2
-kernel ai.onnx Atanh 9 0
+kernel ai.onnx Atanh 9 21 = i0! 2
-kernel ai.onnx AveragePool 19 0
+kernel ai.onnx AveragePool 19 21 = i0! 2
+kernel ai.onnx AveragePool 22 0 = i0! 2
-kernel ai.onnx Conv 11 0
+kernel ai.onnx Conv 11 21 = i0! 2
+kernel ai.onnx Conv 22 0 = i0! 2
-kernel ai.onnx ConvTranspose 11 0
+kernel ai.onnx ConvTranspose 11 21 = i0! 2
+kernel ai.onnx ConvTranspose 22 0 = i0! 2
+kernel ai.onnx Cos 22 0 = i0! 2
-kernel ai.onnx Cos 7 0
+kernel ai.onnx Cos 7 21 = i0! 2
+kernel ai.onnx Cosh 22 0 = i0! 2
-kernel ai.onnx Cosh 9 0
+kernel ai.onnx Cosh 9 21 = i0! 2
+kernel ai.onnx DepthToSpace 11 12 = i0 806
+kernel ai.onnx DepthToSpace 13 0 = i0 806
-kernel ai.onnx Det 11 0
+kernel ai.onnx Det 11 21 = i0! 2
+kernel ai.onnx Det 22 0 = i0! 2
+kernel ai.onnx Div 13 13 = i0! 38c2
+kernel ai.onnx Div 14 0 = i0! 38fe
+kernel ai.onnx Div 7 12 = i0! 38c2
-kernel ai.onnx Dropout 13 0
+kernel ai.onnx Dropout 13 21 = i0!,i1!,i2 802,800,200 802,2,200
+kernel ai.onnx Dropout 22 0 = i0!,i1!,i2 802,800,200 802,2,200
+kernel ai.onnx Elu 22 0 = i0! 2
-kernel ai.onnx Elu 6 0
+kernel ai.onnx Elu 6 21 = i0! 2
+kernel ai.onnx Equal 11 12 = i0!,o0 3afe,200
+kernel ai.onnx Equal 13 18 = i0!,o0 3afe,200
+kernel ai.onnx Equal 19 0 = i0!,o0 3bfe,200
+kernel ai.onnx EyeLike 22 0 = i0,o0 28c2,28c2
-kernel ai.onnx EyeLike 9 0
+kernel ai.onnx EyeLike 9 21 = i0,o0 28c2,28c2
-kernel ai.onnx GRU 14 0
+kernel ai.onnx GRU 14 21 = i0,i4 802,40
+kernel ai.onnx GRU 22 0 = i0,i4 802,40
-kernel ai.onnx GlobalAveragePool 1 0
+kernel ai.onnx GlobalAveragePool 1 21 = i0! 2
+kernel ai.onnx GlobalAveragePool 22 0 = i0! 2
-kernel ai.onnx GlobalMaxPool 1 0
+kernel ai.onnx GlobalMaxPool 1 21 = i0! 2
+kernel ai.onnx GlobalMaxPool 22 0 = i0! 2
+kernel ai.onnx Greater 13 0 = i0!,o0 38fe,200
+kernel ai.onnx Greater 9 12 = i0!,o0 38fe,200
+kernel ai.onnx GreaterOrEqual 12 15 = i0!,o0 38fe,200
+kernel ai.onnx GreaterOrEqual 16 0 = i0!,o0 38fe,200
-kernel ai.onnx GridSample 20 0
+kernel ai.onnx GridSample 20 21 = i0!,i1! 800,800 2,2
+kernel ai.onnx GridSample 22 0 = i0!,i1! 800,800 2,2
+kernel ai.onnx HardSigmoid 22 0 = i0! 2
-kernel ai.onnx HardSigmoid 6 0
+kernel ai.onnx HardSigmoid 6 21 = i0! 2
+kernel ai.onnx InstanceNormalization 22 0 = i0! 2
-kernel ai.onnx InstanceNormalization 6 0
+kernel ai.onnx InstanceNormalization 6 21 = i0! 2
-kernel ai.onnx LSTM 14 0
+kernel ai.onnx LSTM 14 21 = i0,i4 802,40
+kernel ai.onnx LSTM 22 0 = i0,i4 802,40
+kernel ai.onnx Less 13 0 = i0!,o0 38fe,200
+kernel ai.onnx Less 9 12 = i0!,o0 38fe,200
+kernel ai.onnx LessOrEqual 12 15 = i0!,o0 38fe,200
+kernel ai.onnx LessOrEqual 16 0 = i0!,o0 38fe,200
-kernel ai.onnx LpPool 18 0
+kernel ai.onnx LpPool 18 21 = i0! 2
+kernel ai.onnx LpPool 22 0 = i0! 2
-kernel ai.onnx MaxPool 12 0
+kernel ai.onnx MaxPool 12 21 = i0,o1 80e,80
+kernel ai.onnx MaxPool 22 0 = i0,o1 80e,80
-kernel ai.onnx MaxUnpool 11 0
+kernel ai.onnx MaxUnpool 11 21 = i0!,i1 2,80
+kernel ai.onnx MaxUnpool 22 0 = i0!,i1 2,80
+kernel ai.onnx Mul 13 13 = i0! 38c2
+kernel ai.onnx Mul 14 0 = i0! 38fe
+kernel ai.onnx Mul 7 12 = i0! 38c2
+kernel ai.onnx Neg 13 0 = i0! 8ea
+kernel ai.onnx Neg 6 12 = i0! 8ea
-kernel ai.onnx RNN 14 0
+kernel ai.onnx RNN 14 21 = i0!,i4 2,40
+kernel ai.onnx RNN 22 0 = i0!,i4 2,40
-kernel ai.onnx Round 11 0
+kernel ai.onnx Round 11 21 = i0! c02
+kernel ai.onnx Round 22 0 = i0! c02
+kernel ai.onnx Selu 22 0 = i0! 2
-kernel ai.onnx Selu 6 0
+kernel ai.onnx Selu 6 21 = i0! 2
+kernel ai.onnx Sin 22 0 = i0! 802
-kernel ai.onnx Sin 7 0
+kernel ai.onnx Sin 7 21 = i0! 802
+kernel ai.onnx Sinh 22 0 = i0! 2
-kernel ai.onnx Sinh 9 0
+kernel ai.onnx Sinh 9 21 = i0! 2
-kernel ai.onnx Softplus 1 0
+kernel ai.onnx Softplus 1 21 = i0! 2
+kernel ai.onnx Softplus 22 0 = i0! 2
-kernel ai.onnx Softsign 1 0
+kernel ai.onnx Softsign 1 21 = i0! 2
+kernel ai.onnx Softsign 22 0 = i0! 2
+kernel ai.onnx Sub 13 13 = i0! 38c2
+kernel ai.onnx Sub 14 0 = i0! 38fe
+kernel ai.onnx Sub 7 12 = i0! 38c2
+kernel ai.onnx Tan 22 0 = i0! 2
-kernel ai.onnx Tan 7 0
+kernel ai.onnx Tan 7 21 = i0! 2
-kernel ai.onnx ThresholdedRelu 10 0
+kernel ai.onnx ThresholdedRelu 10 21 = i0! 2
+kernel ai.onnx ThresholdedRelu 22 0 = i0! 2
+kernel ai.onnx.ml TreeEnsemble 5 0 = i0! 802
+opset ai.onnx = 22
+optimizer WeightBiasQuantization
+versions Acos = 7 22
+versions Acosh = 9 22
+versions Asin = 7 22
+versions Asinh = 9 22
+versions Atan = 7 22
+versions Atanh = 9 22
+versions AveragePool = 1 7 10 11 19 22
+versions Bernoulli = 15 22
+versions Conv = 1 11 22
+versions ConvTranspose = 1 11 22
+versions Cos = 7 22
+versions Cosh = 9 22
+versions DeformConv = 19 22
+versions Det = 11 22
+versions Dropout = 1 6 7 10 12 13 22
+versions Elu = 1 6 22
+versions EyeLike = 9 22
+versions GRU = 1 3 7 14 22
+versions GlobalAveragePool = 1 22
+versions GlobalLpPool = 1 2 22
+versions GlobalMaxPool = 1 22
+versions GridSample = 16 20 22
+versions HardSigmoid = 1 6 22
+versions HardSwish = 14 22
+versions InstanceNormalization = 1 6 22
+versions LSTM = 1 7 14 22
+versions LpNormalization = 1 22
+versions LpPool = 1 2 11 18 22
+versions MaxPool = 1 8 10 11 12 22
+versions MaxRoiPool = 1 22
+versions MaxUnpool = 9 11 22
+versions Mish = 18 22
+versions Multinomial = 7 22
+versions NegativeLogLikelihoodLoss = 12 13 22
+versions RNN = 1 7 14 22
+versions RandomNormal = 1 22
+versions RandomNormalLike = 1 22
+versions RandomUniform = 1 22
+versions RandomUniformLike = 1 22
+versions RoiAlign = 10 16 22
+versions Round = 11 22
+versions Selu = 1 6 22
+versions Sin = 7 22
+versions Sinh = 9 22
+versions Softplus = 1 22
+versions Softsign = 1 22
+versions Tan = 7 22
+versions ThresholdedRelu = 1 10 22
@1.22.1
+kernel com.microsoft GatherBlockQuantized 1 0 = i0!,i1!,i2 600004,40,402 600004,80,402
+kernel com.microsoft SparseAttention 1 0 = i0!,i5 402,40
+optimizer GroupQueryAttentionFusion
@1.23.2
+body ai.onnx Attention 23 = 23 Add T1 T1 > T1 ; ?Add U float > U ; And bool bool > bool ; Cast T1 > T1 ; ?Cast U > T1 ; Cast float > T1 ; Cast int64 > float ; Cast int64 > int64 ; ?Concat T1 T1 > T1 ; ?Concat T2 T2 > T2 ; Concat int64 int64 > int64 ; Concat int64 int64 int64 > int64 ; ?ConstantOfShape int64 > bool ; ConstantOfShape int64 > float ; ?Div T1 T1 > T1 ; Div float float > float ; Div int64 int64 > int64 ; Equal int64 int64 > bool ; Identity T1 > T1 ; Identity T2 > T2 ; Identity float > float ; MatMul T1 T1 > T1 ; MatMul T1 T2 > T1 ; Mod int64 int64 > int64 ; Mul T1 T1 > T1 ; Not bool > bool ; Reshape T1 int64 > T1 ; Reshape T2 int64 > T2 ; Shape T1 > int64 ; Softmax T1 > T1 ; Sqrt float > float ; Squeeze T1 > T1 ; ?Tanh T1 > T1 ; Tile T1 int64 > T1 ; Tile T2 int64 > T2 ; Transpose T1 > T1 ; ?Trilu bool int64 > bool ; ?Where bool float float > float ; Where bool int64 int64 > int64
+body ai.onnx CastLike 23 = 23 Cast T1 > T2
+body ai.onnx RMSNormalization 23 = 23 Add float float > float ; ?Add int64 int64 > int64 ; Cast T > float ; Cast float > T ; Cast float > float ; Div float float > float ; ?Identity int64 > int64 ; Mul T V > T ; Mul float float > float ; Range int64 int64 int64 > int64 ; ReduceMean float int64 > float ; Shape T > int64 ; Size int64 > int64 ; Sqrt float > float
+body ai.onnx RotaryEmbedding 23 = 23 Add T T > T ; ?Add int64 int64 > int64 ; Cast int64 > int64 ; Concat T T > T ; Concat int64 int64 > int64 ; ?Concat int64 int64 int64 > int64 ; Div int64 int64 > int64 ; ?Gather T int64 > T ; ?Identity T > T ; ?Identity int64 > int64 ; Mul T T > T ; Reshape T int64 > T ; Shape T > int64 ; Slice T int64 int64 > T ; ?Split T > T ; Split T int64 > T ; Sub T T > T ; Sub int64 int64 > int64 ; ?Transpose T > T ; Unsqueeze T int64 > T
+ir = 11
+kernel ai.onnx Attention 23 0 = i0!,i2!,i3 2,2,202 400,400,600
+kernel ai.onnx Cast 13 18 = i0,o0 7f3ffe,7f3ffe
+kernel ai.onnx Cast 19 20 = i0,o0 7f3ffe,7f3ffe
-kernel ai.onnx Cast 21 0
+kernel ai.onnx Cast 21 22 = i0,o0 7f3ffe,7f3ffe
+kernel ai.onnx Cast 23 0 = i0,o0 7f3ffe,7f3ffe
+kernel ai.onnx Cast 6 12 = i0,o0 7f3ffe,7f3ffe
-kernel ai.onnx ConstantOfShape 21 0
+kernel ai.onnx ConstantOfShape 21 22 = i0,o0 80,1f3efe
+kernel ai.onnx ConstantOfShape 23 0 = i0,o0 80,1f3efe
-kernel ai.onnx DequantizeLinear 21 0
+kernel ai.onnx DequantizeLinear 21 22 = i0!,i1 7e007c,402
+kernel ai.onnx DequantizeLinear 23 0 = i0!,i1 7e007c,402
-kernel ai.onnx Flatten 21 0
+kernel ai.onnx Flatten 21 22 = i0 13ffe
+kernel ai.onnx Flatten 23 0 = i0 13ffe
-kernel ai.onnx Identity 21 0
+kernel ai.onnx Identity 21 22 = i0 1f3ffe
+kernel ai.onnx Identity 23 0 = i0 1f3ffe
-kernel ai.onnx If 21 0
+kernel ai.onnx If 21 22 = i0,o0 200,1f3ffe
+kernel ai.onnx If 23 0 = i0,o0 200,1f3ffe
-kernel ai.onnx Loop 21 0
+kernel ai.onnx Loop 21 22 = i0,i1,i2 80,200,1f3ffe
+kernel ai.onnx Loop 23 0 = i0,i1,i2 80,200,1f3ffe
+kernel ai.onnx MemcpyFromHost 1 0 = i0 1f3efe
+kernel ai.onnx MemcpyToHost 1 0 = i0 1f3efe
-kernel ai.onnx Pad 21 0
+kernel ai.onnx Pad 21 22 = i0 3ace
+kernel ai.onnx Pad 23 0 = i0 3ace
-kernel ai.onnx QuantizeLinear 21 0
+kernel ai.onnx QuantizeLinear 21 22 = i0,i2! 402,20000 402,40000 402,80000 402,100000 402,20 402,400000 402,8 402,10 402,200000 402,4
+kernel ai.onnx QuantizeLinear 23 0 = i0,i1! 402,20000 402,40000 402,80000 402,100000 402,20 402,400000 402,8 402,10 402,200000 402,4
+kernel ai.onnx RMSNormalization 23 0 = i0!,i1! 800,800 2,2 400,400
-kernel ai.onnx Reshape 21 0
+kernel ai.onnx Reshape 21 22 = i0 1f3ffe
+kernel ai.onnx Reshape 23 0 = i0 1f3ffe
+kernel ai.onnx RotaryEmbedding 23 0 = i0!,i3 402,80
-kernel ai.onnx Scan 21 0
+kernel ai.onnx Scan 21 22 = i0 1f3ffe
+kernel ai.onnx Scan 23 0 = i0 1f3ffe
-kernel ai.onnx Shape 21 0
+kernel ai.onnx Shape 21 22 = i0,o0 1f3ffe,80
+kernel ai.onnx Shape 23 0 = i0,o0 1f3ffe,80
-kernel ai.onnx Size 21 0
+kernel ai.onnx Size 21 22 = i0,o0 3bfe,80
+kernel ai.onnx Size 23 0 = i0,o0 3bfe,80
+kernel ai.onnx SplitToSequence 11 0 = i0,i1,o0 fc2,c0,0
-kernel ai.onnx Squeeze 21 0
+kernel ai.onnx Squeeze 21 22 = i0 13ffe
+kernel ai.onnx Squeeze 23 0 = i0 13ffe
-kernel ai.onnx Transpose 21 0
+kernel ai.onnx Transpose 21 22 = i0 7f3ffe
+kernel ai.onnx Transpose 23 0 = i0 7f3ffe
-kernel ai.onnx Unsqueeze 21 0
+kernel ai.onnx Unsqueeze 21 22 = i0 13ffe
+kernel ai.onnx Unsqueeze 23 0 = i0 13ffe
+kernel com.microsoft MatMulNBits 1 0 = i0!,i1,i3,i4 2,4,6,40 400,4,404,40
+kernel com.microsoft MoE 1 0 = i0! 2
+kernel com.microsoft QMoE 1 0 = i0!,i2,i3! 2,4,2 400,4,400
+opset ai.onnx = 23
+optimizer FuseFp16InitializerToFp32NodeTransformer
+versions Attention = 23
+versions Cast = 1 6 9 13 19 21 23
+versions CastLike = 15 19 21 23
+versions Constant = 1 9 11 12 13 19 21 23
+versions ConstantOfShape = 9 20 21 23
+versions DequantizeLinear = 10 13 19 21 23
+versions Flatten = 1 9 11 13 21 23
+versions Identity = 1 13 14 16 19 21 23
+versions If = 1 11 13 16 19 21 23
+versions Loop = 1 11 13 16 19 21 23
+versions Pad = 1 2 11 13 18 19 21 23
+versions QuantizeLinear = 10 13 19 21 23
+versions RMSNormalization = 23
+versions Reshape = 1 5 13 14 19 21 23
+versions RotaryEmbedding = 23
+versions Scan = 8 9 11 16 19 21 23
+versions Shape = 1 13 15 19 21 23
+versions Size = 1 13 19 21 23
+versions Squeeze = 1 11 13 21 23
+versions Transpose = 1 13 21 23
+versions Unsqueeze = 1 11 13 21 23
@1.24.4
+body ai.onnx Attention 23 = 23 Add T1 T1 > T1 ; ?Add U float > U ; ?Add float float > float ; ?Add int64 int64 > int64 ; And bool bool > bool ; Cast T1 > T1 ; ?Cast U > T1 ; Cast float > T1 ; Cast int64 > float ; Cast int64 > int64 ; ?Concat T1 T1 > T1 ; ?Concat T2 T2 > T2 ; Concat int64 int64 > int64 ; Concat int64 int64 int64 > int64 ; ?ConstantOfShape int64 > float ; ?Div T1 T1 > T1 ; Div float float > float ; Div int64 int64 > int64 ; Equal int64 int64 > bool ; Expand T1 int64 > T1 ; Expand T2 int64 > T2 ; ?Gather int64 int64 > int64 ; Identity T1 > T1 ; Identity T2 > T2 ; ?Identity U > U ; Identity float > float ; ?Less int64 int64 > bool ; MatMul T1 T1 > T1 ; MatMul T1 T2 > T1 ; Mod int64 int64 > int64 ; Mul T1 T1 > T1 ; Not bool > bool ; ?Range int64 int64 int64 > int64 ; Reshape T1 int64 > T1 ; Reshape T2 int64 > T2 ; Shape T1 > int64 ; Shape T2 > int64 ; Softmax T1 > T1 ; Sqrt float > float ; ?Squeeze int64 int64 > int64 ; ?Tanh T1 > T1 ; Transpose T1 > T1 ; ?Transpose T2 > T2 ; Unsqueeze T1 int64 > T1 ; Unsqueeze T2 int64 > T2 ; ?Unsqueeze int64 int64 > int64 ; ?Where bool float float > float ; Where bool int64 int64 > int64
+body ai.onnx Attention 24 = 24 Add T1 T1 > T1 ; ?Add U float > U ; ?Add float float > float ; ?Add int64 int64 > int64 ; And bool bool > bool ; Cast T1 > T1 ; ?Cast U > T1 ; Cast float > T1 ; Cast int64 > float ; Cast int64 > int64 ; ?CastLike float U > U ; ?CastLike float float > float ; ?Concat T1 T1 > T1 ; ?Concat T2 T2 > T2 ; Concat int64 int64 > int64 ; Concat int64 int64 int64 > int64 ; ?ConstantOfShape int64 > float ; ?Div T1 T1 > T1 ; Div float float > float ; Div int64 int64 > int64 ; Equal int64 int64 > bool ; Expand T1 int64 > T1 ; Expand T2 int64 > T2 ; ?Gather int64 int64 > int64 ; Identity T1 > T1 ; Identity T2 > T2 ; ?Identity U > U ; Identity float > float ; ?Less int64 int64 > bool ; MatMul T1 T1 > T1 ; MatMul T1 T2 > T1 ; Mod int64 int64 > int64 ; Mul T1 T1 > T1 ; Not bool > bool ; ?Pad U int64 U > U ; ?Pad float int64 float > float ; ?Range int64 int64 int64 > int64 ; Reshape T1 int64 > T1 ; Reshape T2 int64 > T2 ; Shape T1 > int64 ; Shape T2 > int64 ; ?Shape U > int64 ; ?Shape bool > int64 ; Softmax T1 > T1 ; Sqrt float > float ; ?Squeeze int64 > int64 ; ?Squeeze int64 int64 > int64 ; ?Sub int64 int64 > int64 ; ?Tanh T1 > T1 ; Transpose T1 > T1 ; ?Transpose T2 > T2 ; Unsqueeze T1 int64 > T1 ; Unsqueeze T2 int64 > T2 ; ?Unsqueeze float int64 > float ; ?Unsqueeze int64 int64 > int64 ; ?Where bool float float > float ; Where bool int64 int64 > int64
+body ai.onnx CastLike 24 = 24 Cast T1 > T2
+body ai.onnx CastLike 25 = 25 Cast T1 > T2
+body ai.onnx Swish 24 = 24 CastLike float T > T ; Mul T T > T ; Sigmoid T > T
+ir = 13
-kernel ai.onnx Attention 23 0
+kernel ai.onnx Attention 23 23 = i0!,i2!,i3 2,2,202 400,400,600
+kernel ai.onnx Attention 24 0 = i0!,i2!,i3 2,2,202 400,400,600
+kernel ai.onnx Cast 13 18 = i0,o0 67f3ffe,67f3ffe
+kernel ai.onnx Cast 19 20 = i0,o0 67f3ffe,67f3ffe
+kernel ai.onnx Cast 21 22 = i0,o0 67f3ffe,67f3ffe
-kernel ai.onnx Cast 23 0
+kernel ai.onnx Cast 23 23 = i0,o0 67f3ffe,67f3ffe
+kernel ai.onnx Cast 24 24 = i0,o0 67f3ffe,67f3ffe
+kernel ai.onnx Cast 25 0 = i0,o0 67f3ffe,67f3ffe
+kernel ai.onnx Cast 6 12 = i0,o0 67f3ffe,67f3ffe
-kernel ai.onnx ConstantOfShape 23 0
+kernel ai.onnx ConstantOfShape 23 23 = i0,o0 80,1f3efe
+kernel ai.onnx ConstantOfShape 24 24 = i0,o0 80,1f3efe
+kernel ai.onnx ConstantOfShape 25 0 = i0,o0 80,1f3efe
+kernel ai.onnx ConvInteger 10 0 = i0,i1,o0 c,c,40
-kernel ai.onnx DequantizeLinear 23 0
+kernel ai.onnx DequantizeLinear 23 23 = i0!,i1 7e007c,402
+kernel ai.onnx DequantizeLinear 24 24 = i0!,i1 7e007c,402
+kernel ai.onnx DequantizeLinear 25 0 = i0!,i1 67e007c,402
-kernel ai.onnx Flatten 23 0
+kernel ai.onnx Flatten 23 23 = i0 13ffe
+kernel ai.onnx Flatten 24 24 = i0 13ffe
+kernel ai.onnx Flatten 25 0 = i0 13ffe
-kernel ai.onnx Identity 23 0
+kernel ai.onnx Identity 23 23 = i0 1f3ffe
+kernel ai.onnx Identity 24 24 = i0 1f3ffe
+kernel ai.onnx Identity 25 0 = i0 1f3ffe
-kernel ai.onnx If 23 0
+kernel ai.onnx If 23 23 = i0,o0 200,1f3ffe
+kernel ai.onnx If 24 24 = i0,o0 200,1f3ffe
+kernel ai.onnx If 25 0 = i0,o0 200,1f3ffe
-kernel ai.onnx Loop 23 0
+kernel ai.onnx Loop 23 23 = i0,i1,i2 80,200,1f3ffe
+kernel ai.onnx Loop 24 24 = i0,i1,i2 80,200,1f3ffe
+kernel ai.onnx Loop 25 0 = i0,i1,i2 80,200,1f3ffe
+kernel ai.onnx MatMulInteger 10 0 = i0!,i1,o0 c,c,40
+kernel ai.onnx Max 12 12 = i0 3cce
+kernel ai.onnx Max 13 0 = i0 3cce
+kernel ai.onnx Min 12 12 = i0 3cce
+kernel ai.onnx Min 13 0 = i0 3cce
-kernel ai.onnx Pad 23 0
+kernel ai.onnx Pad 23 23 = i0 3ace
+kernel ai.onnx Pad 24 24 = i0 3ace
+kernel ai.onnx Pad 25 0 = i0 3ace
-kernel ai.onnx QuantizeLinear 23 0
+kernel ai.onnx QuantizeLinear 23 23 = i0,i1,i2! 402,402,20000 402,402,40000 402,402,80000 402,402,100000 402,402,20 402,402,400000 402,402,8 402,402,10 402,402,200000 402,402,4
+kernel ai.onnx QuantizeLinear 24 24 = i0,i1,i2! 402,402,20000 402,402,40000 402,402,80000 402,402,100000 402,402,20 402,402,400000 402,402,8 402,402,10 402,402,200000 402,402,4
+kernel ai.onnx QuantizeLinear 25 0 = i0,i1,i2! 402,402,20000 402,402,40000 402,402,80000 402,402,100000 402,402,20 402,402,4000000 402,402,400000 402,402,8 402,402,10 402,402,2000000 402,402,200000 402,402,4
-kernel ai.onnx Reshape 23 0
+kernel ai.onnx Reshape 23 23 = i0 1f3ffe
+kernel ai.onnx Reshape 24 24 = i0 1f3ffe
+kernel ai.onnx Reshape 25 0 = i0 1f3ffe
-kernel ai.onnx Scan 23 0
+kernel ai.onnx Scan 23 23 = i0 1f3ffe
+kernel ai.onnx Scan 24 24 = i0 1f3ffe
+kernel ai.onnx Scan 25 0 = i0 1f3ffe
-kernel ai.onnx Shape 23 0
+kernel ai.onnx Shape 23 23 = i0,o0 1f3ffe,80
+kernel ai.onnx Shape 24 24 = i0,o0 1f3ffe,80
+kernel ai.onnx Shape 25 0 = i0,o0 1f3ffe,80
-kernel ai.onnx Size 23 0
+kernel ai.onnx Size 23 23 = i0,o0 3bfe,80
+kernel ai.onnx Size 24 24 = i0,o0 3bfe,80
+kernel ai.onnx Size 25 0 = i0,o0 3bfe,80
-kernel ai.onnx SplitToSequence 11 0
+kernel ai.onnx SplitToSequence 11 23 = i0,i1,o0 fc2,c0,0
+kernel ai.onnx SplitToSequence 24 0 = i0,i1,o0 fc2,c0,0
-kernel ai.onnx Squeeze 23 0
+kernel ai.onnx Squeeze 23 23 = i0 13ffe
+kernel ai.onnx Squeeze 24 24 = i0 13ffe
+kernel ai.onnx Squeeze 25 0 = i0 13ffe
-kernel ai.onnx TopK 11 0
+kernel ai.onnx TopK 11 23 = i0!,o1 8c2,80
+kernel ai.onnx TopK 24 0 = i0!,o1 8c2,80
-kernel ai.onnx Transpose 23 0
+kernel ai.onnx Transpose 23 23 = i0 7f3ffe
+kernel ai.onnx Transpose 24 24 = i0 7f3ffe
+kernel ai.onnx Transpose 25 0 = i0 67f3ffe
-kernel ai.onnx Unsqueeze 23 0
+kernel ai.onnx Unsqueeze 23 23 = i0 13ffe
+kernel ai.onnx Unsqueeze 24 24 = i0 13ffe
+kernel ai.onnx Unsqueeze 25 0 = i0 13ffe
+opset ai.onnx = 25
-optimizer RocmBlasAltImpl
+optimizer WhereDummyDq
+versions Attention = 23 24
+versions Cast = 1 6 9 13 19 21 23 24 25
+versions CastLike = 15 19 21 23 24 25
+versions Constant = 1 9 11 12 13 19 21 23 24 25
+versions ConstantOfShape = 9 20 21 23 24 25
+versions DequantizeLinear = 10 13 19 21 23 24 25
+versions Flatten = 1 9 11 13 21 23 24 25
+versions Identity = 1 13 14 16 19 21 23 24 25
+versions If = 1 11 13 16 19 21 23 24 25
+versions Loop = 1 11 13 16 19 21 23 24 25
+versions Pad = 1 2 11 13 18 19 21 23 24 25
+versions QuantizeLinear = 10 13 19 21 23 24 25
+versions Reshape = 1 5 13 14 19 21 23 24 25
+versions Scan = 8 9 11 16 19 21 23 24 25
+versions Shape = 1 13 15 19 21 23 24 25
+versions Size = 1 13 19 21 23 24 25
+versions SplitToSequence = 11 24
+versions Squeeze = 1 11 13 21 23 24 25
+versions Swish = 24
+versions TensorScatter = 24
+versions TopK = 1 10 11 24
+versions Transpose = 1 13 21 23 24 25
+versions Unsqueeze = 1 11 13 21 23 24 25
@1.25.1
+kernel ai.onnx BitCast 26 0 = i0,o0 13cfe,13cfe
+kernel ai.onnx CumProd 26 0 = i0!,i1 38c2,c0
+kernel ai.onnx DeformConv 19 21 = i0! 802
+kernel ai.onnx DeformConv 22 0 = i0! 802
-kernel ai.onnx LpNormalization 1 0
+kernel ai.onnx LpNormalization 1 21 = i0! 802
+kernel ai.onnx LpNormalization 22 0 = i0! 802
+kernel ai.onnx TensorScatter 24 0 = i0 13ffe
+kernel com.microsoft CausalConvWithState 1 0 = i0! 2
+kernel com.microsoft LinearAttention 1 0 = i0! 2
+opset ai.onnx = 26
+optimizer BiasSkipLayerNormFusion
+optimizer SliceConcatToSpaceToDepthFusion
+versions BitCast = 26
+versions CumProd = 26
@1.26.0
+kernel ai.onnx TopK 11 23 = i0!,o1 8ee,80
+kernel ai.onnx TopK 24 0 = i0!,o1 8ee,80
+kernel com.microsoft FusedMatMul 1 0 = i0! 802
@1.27.0
+kernel ai.onnx Cast 24 24 = i0,o0 77f3ffe,77f3ffe
+kernel ai.onnx Cast 25 0 = i0,o0 77f3ffe,77f3ffe
+kernel com.microsoft GroupQueryAttention 1 0 = i0!,i3,i5,i12 2,e,40,2 400,40c,40,2
+optimizer MatMulNBitsMlpFusion
+optimizer MatMulNBitsQkvFusion
@1.28.0
+kernel ai.onnx DepthToSpace 11 12 = i0 80e
+kernel ai.onnx DepthToSpace 13 0 = i0 80e
-kernel ai.onnx Range 11 0
+kernel ai.onnx Range 11 26 = i0 8e2
+kernel ai.onnx Range 27 0 = i0 8e2
+kernel ai.onnx SpaceToDepth 1 12 = i0 80e
+kernel ai.onnx SpaceToDepth 13 0 = i0 80e
+optimizer GroupQueryAttentionPreNormFusion
-optimizer MatMulNBitsMlpFusion
-optimizer MatMulNBitsQkvFusion
+versions CausalConvWithState = 27
+versions LinearAttention = 27
+versions Range = 11 27
@1.29.0
+kernel ai.onnx Cos 22 0 = i0! 802
+kernel ai.onnx Cos 7 21 = i0! 802
+kernel ai.onnx Gemm 11 12 = i0! c02
+kernel ai.onnx Gemm 13 0 = i0! c02
+kernel ai.onnx Gemm 7 8 = i0! c02
+kernel ai.onnx Gemm 9 10 = i0! c02
+kernel ai.onnx MatMul 1 8 = i0! c02
+kernel ai.onnx MatMul 13 0 = i0 3cc2
+kernel ai.onnx MatMul 9 12 = i0 3cc2
+kernel ai.onnx TensorScatter 24 0 = i0 13efe
+kernel ai.onnx Trilu 14 0 = i0 ac2
+kernel com.microsoft MRotaryEmbedding 1 0 = i0!,i1 402,80
@1.30.0
+kernel ai.onnx Gemm 11 12 = i0! 802
+kernel ai.onnx Gemm 13 0 = i0! 802
+kernel ai.onnx Gemm 7 8 = i0! 802
+kernel ai.onnx Gemm 9 10 = i0! 802
+kernel ai.onnx LayerNormalization 1 16 = i0!,i1!,o1 10000,10000,2 800,800,2 2,2,2 400,400,2
+kernel ai.onnx LayerNormalization 17 0 = i0!,o1 10c02,2
+kernel ai.onnx MatMul 1 8 = i0! 802
+kernel ai.onnx MatMul 13 0 = i0 38c2
+kernel ai.onnx MatMul 9 12 = i0 38c2
+kernel ai.onnx SimplifiedLayerNormalization 1 0 = i0!,i1!,o1 10000,10000,2 800,800,2 2,2,2 400,400,2
+kernel com.microsoft EngramGate 1 0 = i0! 402
+kernel com.microsoft GatedAdd 1 0 = i0! 402
+kernel com.microsoft GatedRMSNorm 1 0 = i0! 402
+kernel com.microsoft LinearAttentionGate 1 0 = i0!,i1 402,2
+kernel com.microsoft NGramHashMapping 1 0 = i0! c0
+kernel com.microsoft SkipLayerNormalization 1 0 = i0! 10c02
+kernel com.microsoft SkipSimplifiedLayerNormalization 1 0 = i0! 10c02
@1.31.1
+kernel ai.onnx DequantizeLinear 23 23 = i0!,i1,o0 7e007c,402,402
+kernel ai.onnx DequantizeLinear 24 24 = i0!,i1,o0 7e007c,402,402
+kernel ai.onnx DequantizeLinear 25 0 = i0!,i1,o0 67e007c,402,402
+kernel ai.onnx Where 16 0 = i1! 19ce
+kernel ai.onnx Where 9 15 = i1! 19ce
+kernel com.microsoft BranchwiseRMSNorm 1 0 = i0!,i1 10402,10402
+kernel com.microsoft GatherBlockQuantized 1 0 = i0!,i1!,i2 fe0004,40,402 fe0004,80,402
+kernel com.microsoft HyperConnectionPostMix 1 0 = i0!,i2 10402,10402
+kernel com.microsoft HyperConnectionPreMix 1 0 = i0!,i1 10402,10402
+kernel com.microsoft ScaledSiLU 1 0 = i0!,i1 10402,10402
+kernel com.microsoft VarlenNGramHashMapping 1 0 = i0!,i3 c0,40
@1.32.0
+body ai.onnx Attention 23 = 23 Add T1 T1 > T1 ; ?Add U U > U ; ?Add float float > float ; ?Add int64 * > int64 ; ?Add int64 int64 > int64 ; And bool bool > bool ; Cast T1 > T1 ; ?Cast U > T1 ; Cast float > T1 ; Cast int64 > float ; Cast int64 > int64 ; CastLike float T1 > T1 ; ?CastLike float U > U ; ?CastLike float float > float ; ?Concat T1 T1 > T1 ; ?Concat T2 T2 > T2 ; Concat int64 int64 > int64 ; Concat int64 int64 int64 > int64 ; ?ConstantOfShape int64 > float ; ?Div T1 T1 > T1 ; Div float float > float ; Div int64 int64 > int64 ; Equal T1 T1 > bool ; Equal int64 int64 > bool ; Expand T1 int64 > T1 ; Expand T2 int64 > T2 ; ?Gather int64 int64 > int64 ; Identity T1 > T1 ; Identity T2 > T2 ; ?Identity U > U ; Identity float > float ; ?Less int64 int64 > bool ; MatMul T1 T1 > T1 ; MatMul T1 T2 > T1 ; Mod int64 int64 > int64 ; Mul T1 T1 > T1 ; Not bool > bool ; ?Range int64 int64 int64 > int64 ; ReduceMax T1 int64 > T1 ; Reshape T1 int64 > T1 ; Reshape T2 int64 > T2 ; Shape T1 > int64 ; Shape T2 > int64 ; Softmax T1 > T1 ; Sqrt float > float ; ?Squeeze int64 int64 > int64 ; ?Tanh T1 > T1 ; Transpose T1 > T1 ; ?Transpose T2 > T2 ; ?Unsqueeze * int64 > * ; Unsqueeze T1 int64 > T1 ; Unsqueeze T2 int64 > T2 ; ?Unsqueeze int64 int64 > int64 ; Where bool T1 T1 > T1 ; ?Where bool float float > float ; Where bool int64 int64 > int64
+body ai.onnx Attention 24 = 24 Add T1 T1 > T1 ; ?Add U U > U ; ?Add float float > float ; ?Add int64 int64 > int64 ; And bool bool > bool ; Cast T1 > T1 ; ?Cast U > T1 ; Cast float > T1 ; Cast int64 > float ; Cast int64 > int64 ; CastLike float T1 > T1 ; ?CastLike float U > U ; ?CastLike float float > float ; ?Concat T1 T1 > T1 ; ?Concat T2 T2 > T2 ; Concat int64 int64 > int64 ; Concat int64 int64 int64 > int64 ; ?ConstantOfShape int64 > float ; ?Div T1 T1 > T1 ; Div float float > float ; Div int64 int64 > int64 ; Equal T1 T1 > bool ; Equal int64 int64 > bool ; Expand T1 int64 > T1 ; Expand T2 int64 > T2 ; ?Gather int64 int64 > int64 ; Identity T1 > T1 ; Identity T2 > T2 ; ?Identity U > U ; Identity float > float ; ?Less int64 int64 > bool ; MatMul T1 T1 > T1 ; MatMul T1 T2 > T1 ; Mod int64 int64 > int64 ; Mul T1 T1 > T1 ; Not bool > bool ; ?Pad U int64 U > U ; ?Pad float int64 float > float ; ?Range int64 int64 int64 > int64 ; ReduceMax T1 int64 > T1 ; Reshape T1 int64 > T1 ; Reshape T2 int64 > T2 ; Shape T1 > int64 ; Shape T2 > int64 ; ?Shape U > int64 ; ?Shape bool > int64 ; Softmax T1 > T1 ; Sqrt float > float ; ?Squeeze int64 > int64 ; ?Squeeze int64 int64 > int64 ; ?Sub int64 int64 > int64 ; ?Tanh T1 > T1 ; Transpose T1 > T1 ; ?Transpose T2 > T2 ; Unsqueeze T1 int64 > T1 ; Unsqueeze T2 int64 > T2 ; ?Unsqueeze float int64 > float ; ?Unsqueeze int64 int64 > int64 ; Where bool T1 T1 > T1 ; ?Where bool float float > float ; Where bool int64 int64 > int64
+body ai.onnx Attention 25 = 25 Add T1 T1 > T1 ; ?Add U U > U ; ?Add float float > float ; ?Add int64 int64 > int64 ; And bool bool > bool ; Cast T1 > T1 ; ?Cast U > T1 ; Cast float > T1 ; Cast int64 > float ; Cast int64 > int64 ; CastLike float T1 > T1 ; ?CastLike float U > U ; ?CastLike float float > float ; ?Concat T1 T1 > T1 ; ?Concat T2 T2 > T2 ; Concat int64 int64 > int64 ; Concat int64 int64 int64 > int64 ; ?ConstantOfShape int64 > float ; ?Div T1 T1 > T1 ; Div float float > float ; Div int64 int64 > int64 ; Equal T1 T1 > bool ; Equal int64 int64 > bool ; Expand T1 int64 > T1 ; Expand T2 int64 > T2 ; ?Gather int64 int64 > int64 ; Identity T1 > T1 ; Identity T2 > T2 ; ?Identity U > U ; Identity float > float ; ?Less int64 int64 > bool ; ?LessOrEqual int64 int64 > bool ; MatMul T1 T1 > T1 ; MatMul T1 T2 > T1 ; Mod int64 int64 > int64 ; Mul T1 T1 > T1 ; ?Neg int64 > int64 ; Not bool > bool ; ?Pad U int64 U > U ; ?Pad float int64 float > float ; ?Range int64 int64 int64 > int64 ; ReduceMax T1 int64 > T1 ; Reshape T1 int64 > T1 ; Reshape T2 int64 > T2 ; Shape T1 > int64 ; Shape T2 > int64 ; ?Shape U > int64 ; ?Shape bool > int64 ; Softmax T1 > T1 ; Sqrt float > float ; ?Squeeze int64 > int64 ; ?Squeeze int64 int64 > int64 ; ?Sub int64 int64 > int64 ; ?Tanh T1 > T1 ; Transpose T1 > T1 ; ?Transpose T2 > T2 ; Unsqueeze T1 int64 > T1 ; Unsqueeze T2 int64 > T2 ; ?Unsqueeze float int64 > float ; ?Unsqueeze int64 int64 > int64 ; Where bool T1 T1 > T1 ; ?Where bool float float > float ; Where bool int64 int64 > int64
+body ai.onnx CausalConvWithState 27 = 27 ?Cast T > float ; ?CastLike float T > T ; Concat T T > T ; ?Concat int64 int64 int64 > int64 ; ?ConstantOfShape int64 > float ; ?Conv T T > T ; ?Conv T T T > T ; ?Identity T > T ; ?Mul float float > float ; Shape T > int64 ; ?Sigmoid float > float ; Slice T int64 int64 > T ; Sub int64 int64 > int64
+body ai.onnx Celu 12 = 12 ?Div bfloat16 float > bfloat16 ; ?Div float float > float ; ?Div float16 float > float16 ; ?Elu bfloat16 > bfloat16 ; ?Elu float > float ; ?Elu float16 > float16 ; ?Mul float bfloat16 > float ; ?Mul float float > float ; ?Mul float float16 > float
+body ai.onnx Celu 28 = 28 CastLike float T > T ; Div T T > T ; Elu T > T ; Mul T T > T
+body ai.onnx DepthToSpace 28 = 28 Concat int64 int64 int64 > int64 ; Div int64 int64 > int64 ; Mul int64 int64 > int64 ; Reshape T int64 > T ; Shape T > int64 ; Slice int64 int64 int64 > int64 ; Transpose T > T
+body ai.onnx LinearAttention 27 = 27 Add float float > float ; ?Cast S > float ; Cast T > float ; ?Cast int64 > float ; ?CastLike float S > S ; CastLike float T > T ; Concat int64 int64 int64 > int64 ; ?ConstantOfShape int64 > float ; Div int64 int64 > int64 ; ?Exp float > float ; ?Expand float int64 > float ; MatMul float float > float ; Mul float float > float ; ?Reciprocal float > float ; Reshape T int64 > T ; ?Reshape float int64 > float ; Scan float T T > float ; Shape T > int64 ; ?Sqrt float > float ; Squeeze float int64 > float ; ?Squeeze int64 > int64 ; ?Sub float float > float ; Transpose T > T ; ?Transpose float > float ; Unsqueeze float int64 > float
+body ai.onnx Range 27 = 27 Add float float > float ; Cast T > float ; Cast float > T ; Cast float > bool ; Cast float > int64 ; Ceil float > float ; Div float float > float ; Identity bool > bool ; Identity float > float ; Loop int64 bool float > float ; Relu float > float ; Sub float float > float
+body ai.onnx ReduceLogSum 28 = 28 Log T > T ; ?ReduceSum T - > T ; ?ReduceSum T int64 > T
+body ai.onnx ReduceLogSumExp 28 = 28 Cast T > double ; CastLike double T > T ; Exp double > double ; Log double > double ; ?ReduceSum double - > double ; ?ReduceSum double int64 > double
+body ai.onnx SpaceToDepth 28 = 28 Concat int64 int64 int64 > int64 ; Div int64 int64 > int64 ; Mul int64 int64 > int64 ; Reshape T int64 > T ; Shape T > int64 ; Slice int64 int64 int64 > int64 ; Transpose T > T
+body ai.onnx SwiGLU 28 = 28 Mul T T > T ; Swish T > T
+ir = 14
-kernel ai.onnx BitShift 11 0
+kernel ai.onnx BitShift 11 27 = i0! 3014
+kernel ai.onnx BitShift 28 0 = i0! 30fc
-kernel ai.onnx Cast 25 0
+kernel ai.onnx Cast 25 27 = i0,o0 77f3ffe,77f3ffe
+kernel ai.onnx Cast 28 0 = i0,o0 77f3ffe,77f3ffe
-kernel ai.onnx Celu 12 0
+kernel ai.onnx Celu 12 27 = i0 2
+kernel ai.onnx Celu 28 0 = i0! 10c02
-kernel ai.onnx Compress 11 0
+kernel ai.onnx Compress 11 27 = i0,i1 13ffe,200
+kernel ai.onnx Compress 28 0 = i0,i1 13ffe,200
-kernel ai.onnx DepthToSpace 13 0
+kernel ai.onnx DepthToSpace 13 27 = i0 80e
+kernel ai.onnx DepthToSpace 28 0 = i0 80e
-kernel ai.onnx Einsum 12 0
+kernel ai.onnx Einsum 12 27 = i0 8c2
+kernel ai.onnx Einsum 28 0 = i0 108c2
-kernel ai.onnx Mod 13 0
+kernel ai.onnx Mod 13 27 = i0 3cfe
+kernel ai.onnx Mod 28 0 = i0 3cfe
-kernel ai.onnx OneHot 11 0
+kernel ai.onnx OneHot 11 27 = i0!,i1!,i2! c2,2,2 82,80,80 82,80,100 c0,40,2 80,2,40 80,80,2
+kernel ai.onnx OneHot 28 0 = i0!,i1!,i2! c2,2,2 82,80,80 82,80,100 40,40,10000 c0,40,2 80,2,40 80,80,10000 80,80,2
+kernel ai.onnx Pad 21 22 = i0 13ace
+kernel ai.onnx Pad 23 23 = i0 13ace
+kernel ai.onnx Pad 24 24 = i0 13ace
+kernel ai.onnx Pad 25 0 = i0 13ace
-kernel ai.onnx ReverseSequence 10 0
+kernel ai.onnx ReverseSequence 10 27 = i0 13ffe
+kernel ai.onnx ReverseSequence 28 0 = i0 13ffe
-kernel ai.onnx SpaceToDepth 13 0
+kernel ai.onnx SpaceToDepth 13 27 = i0 80e
+kernel ai.onnx SpaceToDepth 28 0 = i0 80e
-kernel ai.onnx Unique 11 0
+kernel ai.onnx Unique 11 27 = i0 98a
+kernel ai.onnx Unique 28 0 = i0 1098a
+kernel com.microsoft GatedDeltaNet 1 0 = i0!,i3,i4,i6 10402,40,10402,2
+kernel com.microsoft GatedRMSNorm 1 0 = i0! 10402
+kernel com.microsoft GatherPacked 1 0 = i0,i1!,o0! 4,40,10000 4,40,2 4,40,400 4,80,10000 4,80,2 4,80,400
+kernel com.microsoft LinearAttentionGate 1 0 = i0!,i1 10402,2
+kernel com.microsoft MoEGroupRouter 1 0 = i0!,i1 10402,2
+kernel com.microsoft QMoE 1 0 = i0!,i2,i3,i15 10000,4,1030000,2 2,4,1020002,2 400,4,1020400,2
+kernel com.microsoft VarlenCausalConvWithState 1 0 = i0!,i2 10402,40
+opset ai.onnx = 28
+optimizer SwiGluFusion
+tracked com.microsoft GatherPacked = i0,i1,o0 o0,i1
+versions Attention = 23 24 25
+versions BitShift = 11 28
+versions Cast = 1 6 9 13 19 21 23 24 25 28
+versions Celu = 12 28
+versions Compress = 9 11 28
+versions DepthToSpace = 1 11 13 28
+versions DequantizeLinear = 10 13 19 21 23 24 25 28
+versions Einsum = 12 28
+versions Mod = 10 13 28
+versions OneHot = 9 11 28
+versions Optional = 15 28
+versions OptionalGetElement = 15 18 28
+versions OptionalHasElement = 15 18 28
+versions QuantizeLinear = 10 13 19 21 23 24 25 28
+versions ReduceLogSum = 1 11 13 18 28
+versions ReduceLogSumExp = 1 11 13 18 28
+versions ReverseSequence = 10 28
+versions SpaceToDepth = 1 13 28
+versions SwiGLU = 28
+versions Unique = 11 28
)table"
