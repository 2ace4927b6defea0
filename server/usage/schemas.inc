// Written by tools/operator_tables.py.
R"table(
ai.onnx Abs 1,6,13 T > T
ai.onnx Acos 7,22 T > T
ai.onnx Acosh 9,22 T > T
ai.onnx Add 1,6,7,13,14 T T > T
ai.onnx Affine 1,10 T > T
ai.onnx AffineGrid 20 T1 T2=int64 > T1
ai.onnx And 1,7 T=bool T=bool > T1=bool
ai.onnx ArgMax 1,11,12,13 T > =int64
ai.onnx ArgMin 1,11,12,13 T > =int64
ai.onnx Asin 7,22 T > T
ai.onnx Asinh 9,22 T > T
ai.onnx Atan 7,22 T > T
ai.onnx Atanh 9,22 T > T
ai.onnx Attention 23 T1 T1 T2 U T1 T2 > T1 T1 T2 T1
ai.onnx Attention 24,25 T1 T1 T2 U T1 T2 =int64 > T1 T1 T2 T1
ai.onnx AveragePool 1,7,10,11,19,22 T > T
ai.onnx BatchNormalization 1,6,7,9 T T T T T > T T T T T
ai.onnx BatchNormalization 14 T T T U U > T U U
ai.onnx BatchNormalization 15 T T1 T1 T2 T2 > T T2 T2
ai.onnx Bernoulli 15,22 T1 > T2
ai.onnx BitCast 26 T1 > T2
ai.onnx BitShift 11,28 T T > T
ai.onnx BitwiseAnd 18 T T > T
ai.onnx BitwiseNot 18 T > T
ai.onnx BitwiseOr 18 T T > T
ai.onnx BitwiseXor 18 T T > T
ai.onnx BlackmanWindow 17 T1 > T2
ai.onnx Cast 1,6,9,13,19,21,23,24,25,28 T1 > T2
ai.onnx CastLike 15,19,21,23,24,25 T1 T2 > T2
ai.onnx CausalConvWithState 27,29 T T T T > T T
ai.onnx Ceil 1,6,13 T > T
ai.onnx Celu 12 T=float > T=float
ai.onnx Celu 28 T > T
ai.onnx CenterCropPad 18 T Tind > T
ai.onnx Clip 1,6 T > T
ai.onnx Clip 11,12,13 T T T > T
ai.onnx Col2Im 18 T =int64 =int64 > T
ai.onnx Compress 9,11,28 T T1=bool > T
ai.onnx Concat 1,4,11,13 T* > T
ai.onnx ConcatFromSequence 11 S > T
ai.onnx Constant 1,9,11,12,13,19,21,23,24,25 > T
ai.onnx ConstantOfShape 9,20,21,23,24,25 T1=int64 > T2
ai.onnx Conv 1,11,22 T T T > T
ai.onnx ConvInteger 10 T1 T2 T1 T2 > T3=int32
ai.onnx ConvTranspose 1,11,22 T T T > T
ai.onnx Cos 7,22 T > T
ai.onnx Cosh 9,22 T > T
ai.onnx Crop 1,10 T > T
ai.onnx CumProd 26 T T2 > T
ai.onnx CumSum 11,14 T T2 > T
ai.onnx DFT 17 T1 T2 > T1
ai.onnx DFT 20 T1 T2 =int64 > T1
ai.onnx DeformConv 19,22 T T T T T > T
ai.onnx DepthToSpace 1,11,13,28 T > T
ai.onnx DequantizeLinear 10,13 T =float T > =float
ai.onnx DequantizeLinear 19,21 T1 T2 T1 > T2
ai.onnx DequantizeLinear 23,24,25,28 T1 T2 T1 > T3
ai.onnx DequantizePacked 29 =uint8 > T
ai.onnx Det 11,22 T > T
ai.onnx DisentangledAttention_TRT 1 T T T > T
ai.onnx Div 1,6,7,13,14 T T > T
ai.onnx Dropout 1,6,7 T > T T
ai.onnx Dropout 10 T > T T1=bool
ai.onnx Dropout 12,13,22 T T1 T2=bool > T T2=bool
ai.onnx DynamicQuantizeLinear 11 T1=float > T2=uint8 =float T2=uint8
ai.onnx DynamicSlice 1,10 T Tind Tind Tind > T
ai.onnx EfficientNMS_TRT 1 T T T > =int32 T T =int32
ai.onnx Einsum 12,28 T* > T
ai.onnx Elu 1,6,22 T > T
ai.onnx Equal 1,7,11,13,19 T T > T1=bool
ai.onnx Erf 9,13 T > T
ai.onnx Exp 1,6,13 T > T
ai.onnx Expand 8,13 T =int64 > T
ai.onnx Expm1 29 T > T
ai.onnx EyeLike 9,22 T1 > T2
ai.onnx Flatten 1,9,11,13,21,23,24,25 T > T
ai.onnx Floor 1,6,13 T > T
ai.onnx GRU 1,3,7,14,22 T T T T T1=int32 T > T T
ai.onnx GRUUnit 1,10 T T T T > T
ai.onnx Gather 1,11,13 T Tind > T
ai.onnx GatherElements 11,13 T Tind > T
ai.onnx GatherND 11,12,13 T =int64 > T
ai.onnx GatherND 29 T Tind > T
ai.onnx GeGLU 29 T T > T
ai.onnx Gelu 20 T > T
ai.onnx Gemm 1,6,7,9,11,13,29 T T T > T
ai.onnx GivenTensorFill 1,10 T > T
ai.onnx GlobalAveragePool 1,22 T > T
ai.onnx GlobalLpPool 1,2,22 T > T
ai.onnx GlobalMaxPool 1,22 T > T
ai.onnx Greater 1,7,9,13 T T > T1=bool
ai.onnx GreaterOrEqual 12,16 T T > T1=bool
ai.onnx GridSample 16,20,22 T1 T2 > T1
ai.onnx GroupNormalization 18,21 T T T > T
ai.onnx GroupedMatMul 29 T T Tind T > T
ai.onnx HammingWindow 17,29 T1 > T2
ai.onnx HannWindow 17 T1 > T2
ai.onnx HardSigmoid 1,6,22 T > T
ai.onnx HardSwish 14,22 T > T
ai.onnx Hardmax 1,11,13 T > T
ai.onnx Identity 1,13 T > T
ai.onnx Identity 14,16,19,21,23,24,25 V > V
ai.onnx If 1,11,13,16,19,21,23,24,25 B=bool > V+
ai.onnx ImageDecoder 20 T1=uint8 > T2=uint8
ai.onnx ImageScaler 1,10 T > T
ai.onnx InstanceNormalization 1,6,22 T T T > T
ai.onnx IsInf 10,20 T1 > T2=bool
ai.onnx IsNaN 9,13,20 T1 > T2=bool
ai.onnx LRN 1,13 T > T
ai.onnx LSTM 1,7,14,22 T T T T T1=int32 T T T > T T T
ai.onnx LayerNormalization 1 T V V > V U U
ai.onnx LayerNormalization 17 T T T > T U U
ai.onnx LeakyRelu 1,6,16 T > T
ai.onnx Less 1,7,9,13 T T > T1=bool
ai.onnx LessOrEqual 12,16 T T > T1=bool
ai.onnx LinearAttention 27 T T T S T T > T S
ai.onnx LinearAttention 29 T T T S T T > T S S
ai.onnx Log 1,6,13 T > T
ai.onnx Log1p 29 T > T
ai.onnx LogCumSumExp 29 T > T
ai.onnx LogSoftmax 1,11,13 T > T
ai.onnx Loop 1,11,13,16,19,21,23,24,25 I=int64 B=bool V+ > V+
ai.onnx LpNormalization 1,22 T > T
ai.onnx LpPool 1,2,11,18,22 T > T
ai.onnx MatMul 1,9,13 T T > T
ai.onnx MatMulInteger 10 T1 T2 T1 T2 > T3=int32
ai.onnx Max 1,6,8,12,13 T* > T
ai.onnx MaxPool 1 T > T
ai.onnx MaxPool 8,10,11,12,22 T > T I=int64
ai.onnx MaxRoiPool 1,22 T T > T
ai.onnx MaxUnpool 9,11,22 T1 T2=int64 T2=int64 > T1
ai.onnx Mean 1,6,8,13 T* > T
ai.onnx MeanVarianceNormalization 1,9,13,29 T > T
ai.onnx MelWeightMatrix 17 T1 T1 T1 T2 T2 > T3
ai.onnx MemcpyFromHost 1 T > T
ai.onnx MemcpyToHost 1 T > T
ai.onnx Min 1,6,8,12,13 T* > T
ai.onnx Mish 18,22 T > T
ai.onnx Mod 10,13,28 T T > T
ai.onnx Mul 1,6,7,13,14 T T > T
ai.onnx MultilevelCropAndResize_TRT 1 T=float T=float T=float T=float T=float > T=float
ai.onnx Multinomial 7,22 T1 > T2
ai.onnx Neg 1,6,13 T > T
ai.onnx NegativeLogLikelihoodLoss 12,13,22 T Tind T > T
ai.onnx NonMaxSuppression 10,11 =float =float =int64 =float =float > =int64
ai.onnx NonZero 9,13 T > =int64
ai.onnx Not 1 T=bool > T=bool
ai.onnx OneHot 9,11,28 T1 T2 T3 > T3
ai.onnx Optional 15,28 V > O
ai.onnx OptionalGetElement 15,18,28 O > V
ai.onnx OptionalHasElement 15,18,28 O > B=bool
ai.onnx Or 1,7 T=bool T=bool > T1=bool
ai.onnx PRelu 1,6,7,9,16 T T > T
ai.onnx Pack 29 T=uint8 > TStorage
ai.onnx Pad 1,2 T > T
ai.onnx Pad 11,13 T =int64 T > T
ai.onnx Pad 18,19,21,23,24,25 T =int64 T Tind > T
ai.onnx ParametricSoftplus 1,10 T > T
ai.onnx Pow 1,7 T T > T
ai.onnx Pow 12,13,15 T T1 > T
ai.onnx PyramidROIAlign_TRT 1 T=float T=float T=float T=float T=float > T=float
ai.onnx QLinearConv 10 T1 =float T1 T2 =float T2 =float T3 T4=int32 > T3
ai.onnx QLinearMatMul 10 T1 =float T1 T2 =float T2 =float T3 > T3
ai.onnx QLinearMatMul 21 T1 TS T1 T2 TS T2 TS T3 > T3
ai.onnx QuantizeLinear 10,13 T1 =float T2 > T2
ai.onnx QuantizeLinear 19,21 T1 T1 T2 > T2
ai.onnx QuantizeLinear 23,24,25,28 T1 T2 T3 > T3
ai.onnx RMSNormalization 23 T V > V
ai.onnx RNN 1,7,14,22 T T T T T1=int32 T > T T
ai.onnx RandomNormal 1,22 > T
ai.onnx RandomNormalLike 1,22 T1 > T2
ai.onnx RandomUniform 1,22 > T
ai.onnx RandomUniformLike 1,22 T1 > T2
ai.onnx Range 11,27 T T T > T
ai.onnx Reciprocal 1,6,13 T > T
ai.onnx ReduceL1 1,11,13 T > T
ai.onnx ReduceL1 18 T =int64 > T
ai.onnx ReduceL2 1,11,13 T > T
ai.onnx ReduceL2 18 T =int64 > T
ai.onnx ReduceLogSum 1,11,13 T > T
ai.onnx ReduceLogSum 18,28 T =int64 > T
ai.onnx ReduceLogSumExp 1,11,13 T > T
ai.onnx ReduceLogSumExp 18,28 T =int64 > T
ai.onnx ReduceMax 1,11,12,13 T > T
ai.onnx ReduceMax 18,20 T =int64 > T
ai.onnx ReduceMean 1,11,13 T > T
ai.onnx ReduceMean 18 T =int64 > T
ai.onnx ReduceMin 1,11,12,13 T > T
ai.onnx ReduceMin 18,20 T =int64 > T
ai.onnx ReduceProd 1,11,13 T > T
ai.onnx ReduceProd 18 T =int64 > T
ai.onnx ReduceSum 1,11 T > T
ai.onnx ReduceSum 13 T =int64 > T
ai.onnx ReduceSumSquare 1,11,13 T > T
ai.onnx ReduceSumSquare 18 T =int64 > T
ai.onnx RegexFullMatch 20 T1=string > T2=bool
ai.onnx Relu 1,6,13,14 T > T
ai.onnx Reshape 1 T > T
ai.onnx Reshape 5,13,14,19,21,23,24,25 T =int64 > T
ai.onnx Resize 10 T =float > T
ai.onnx Resize 11,13,18,19 T1 T2 =float =int64 > T1
ai.onnx ReverseSequence 10,28 T =int64 > T
ai.onnx RoiAlign 10,16,22 T1 T1 T2=int64 > T1
ai.onnx RotaryEmbedding 23 T T T M=int64 > T
ai.onnx Round 11,22 T > T
ai.onnx STFT 17 T1 T2 T1 T2 > T1
ai.onnx Scale 1,10 T > T
ai.onnx ScaledTanh 1,10 T > T
ai.onnx Scan 8 I=int64 V+ > V+
ai.onnx Scan 9,11,16,19,21,23,24,25 V+ > V+
ai.onnx Scatter 9,11 T Tind T > T
ai.onnx ScatterElements 11,13,16,18,29 T Tind T > T
ai.onnx ScatterND 11,13,16,18 T =int64 T > T
ai.onnx ScatterND 29 T Tind T > T
ai.onnx Selu 1,6,22 T > T
ai.onnx SequenceAt 11 S I > T
ai.onnx SequenceConstruct 11 T* > S
ai.onnx SequenceEmpty 11 > S
ai.onnx SequenceErase 11 S I > S
ai.onnx SequenceInsert 11 S T I > S
ai.onnx SequenceLength 11 S > I=int64
ai.onnx SequenceMap 17 S V+ > S+
ai.onnx Shape 1,13,15,19,21,23,24,25 T > T1=int64
ai.onnx Shrink 9 T > T
ai.onnx Sigmoid 1,6,13 T > T
ai.onnx Sign 9,13 T > T
ai.onnx SimplifiedLayerNormalization 1 T V > V U
ai.onnx Sin 7,22 T > T
ai.onnx Sinh 9,22 T > T
ai.onnx Size 1,13,19,21,23,24,25 T > T1=int64
ai.onnx Slice 1 T > T
ai.onnx Slice 10,11,13 T Tind Tind Tind Tind > T
ai.onnx Softmax 1,11,13 T > T
ai.onnx SoftmaxCrossEntropyLoss 12,13 T Tind T > T T
ai.onnx Softplus 1,22 T > T
ai.onnx Softsign 1,22 T > T
ai.onnx SpaceToDepth 1,13,28 T > T
ai.onnx Split 1 T T > T*
ai.onnx Split 2,11 T > T*
ai.onnx Split 13,18 T =int64 > T*
ai.onnx SplitToSequence 11,24 T I > S
ai.onnx Sqrt 1,6,13 T > T
ai.onnx Squeeze 1,11 T > T
ai.onnx Squeeze 13,21,23,24,25 T =int64 > T
ai.onnx StringConcat 20 T=string T=string > T=string
ai.onnx StringNormalizer 10 =string > =string
ai.onnx StringSplit 20 T1=string > T2=string T3=int64
ai.onnx Sub 1,6,7,13,14 T T > T
ai.onnx Sum 1,6,8,13 T* > T
ai.onnx SwiGLU 28 T T > T
ai.onnx Swish 24 T > T
ai.onnx Tan 7,22 T > T
ai.onnx Tanh 1,6,13 T > T
ai.onnx TensorScatter 24 T T =int64 > T
ai.onnx TfIdfVectorizer 9 T > T1=float
ai.onnx ThresholdedRelu 1,10,22 T > T
ai.onnx Tile 1 T T T > T
ai.onnx Tile 6,13 T T1=int64 > T
ai.onnx TopK 1 T > T I=int64
ai.onnx TopK 10,11,24 T =int64 > T I=int64
ai.onnx Transpose 1,13,21,23,24,25 T > T
ai.onnx Trilu 14 T =int64 > T
ai.onnx Unique 11,28 T > T =int64 =int64 =int64
ai.onnx Unpack 29 TStorage =int64 > T=uint8
ai.onnx Unsqueeze 1,11 T > T
ai.onnx Unsqueeze 13,21,23,24,25 T =int64 > T
ai.onnx Upsample 1,7 T > T
ai.onnx Upsample 9,10 T =float > T
ai.onnx Where 9,16 B=bool T T > T
ai.onnx Xor 1,7 T=bool T=bool > T1=bool
ai.onnx.ml ArrayFeatureExtractor 1 T =int64 > T
ai.onnx.ml Binarizer 1 T > T
ai.onnx.ml CastMap 1 T1 > T2
ai.onnx.ml CategoryMapper 1 T1 > T2
ai.onnx.ml DictVectorizer 1 T1 > T2
ai.onnx.ml FeatureVectorizer 1 T1* > =float
ai.onnx.ml Imputer 1 T > T
ai.onnx.ml LabelEncoder 1,2,4 T1 > T2
ai.onnx.ml LinearClassifier 1 T1 > T2 =float
ai.onnx.ml LinearRegressor 1 T > =float
ai.onnx.ml Normalizer 1 T > =float
ai.onnx.ml OneHotEncoder 1 T > =float
ai.onnx.ml SVMClassifier 1 T1 > T2 =float
ai.onnx.ml SVMRegressor 1 T > =float
ai.onnx.ml Scaler 1 T > =float
ai.onnx.ml TreeEnsemble 5 T > T
ai.onnx.ml TreeEnsembleClassifier 1,3,5 T1 > T2 =float
ai.onnx.ml TreeEnsembleRegressor 1,3,5 T > =float
ai.onnx.ml ZipMap 1 =float > T
ai.onnx.preview FlexAttention 1 T1 T1 T1 > T1
ai.onnx.preview.training Adagrad 1 T1 T2=int64 T3+ > T3+
ai.onnx.preview.training Adam 1 T1 T2=int64 T3+ > T3+
ai.onnx.preview.training Gradient 1 T1+ > T2+
ai.onnx.preview.training Momentum 1 T1 T2=int64 T3+ > T3+
com.microsoft Attention 1 T T T M=int32 T T M=int32 > T T
com.microsoft AttnLSTM 1 T T T T T1=int32 T T T T T T T T1=int32 T > T T T
com.microsoft BeamSearch 1 F I=int32 I=int32 I=int32 I=int32 T T M=int32 M=int32 I=int32 I=int32 I=int32 > I=int32 T T
com.microsoft BiasAdd 1 T T T > T
com.microsoft BiasDropout 1 T T T T1 T2=bool > T T2=bool
com.microsoft BiasGelu 1 T T > T
com.microsoft BiasSoftmax 1 T T > T
com.microsoft BiasSplitGelu 1 T T > T
com.microsoft BifurcationDetector 1 T=int64 T=int64 T=int64 T=int64 > T=int64 T=int64
com.microsoft BitmaskBiasDropout 1 T T T T1 T2=bool > T T3=uint32
com.microsoft BitmaskDropout 1 T T1 T2=bool > T T3=uint32
com.microsoft BranchwiseRMSNorm 1 T M > T
com.microsoft CDist 1 T T > T
com.microsoft CausalConvWithState 1 T T T T > T T T
com.microsoft ComplexMul 1 T T > T
com.microsoft ComplexMulConj 1 T T > T
com.microsoft ConvStateReplay 1 T T T TI=int64 > T
com.microsoft ConvTransposeWithDynamicPads 1 T T =int64 T > T
com.microsoft CropAndResize 1 T1 T1 T2=int32 T2=int32 > T1
com.microsoft DecoderAttention 1 T T T T T B=bool T T B=bool B=bool B=bool B=bool > T T T
com.microsoft DecoderMaskedMultiHeadAttention 1 T T T M=int32 T T T M=int32 M=int32 M=int32 T > T T T QK
com.microsoft DecoderMaskedSelfAttention 1 T T T M=int32 T T M=int32 M=int32 M=int32 > T T
com.microsoft DequantizeBFP 1 T1=uint8 T2=int64 T2=int64 > T3
com.microsoft DequantizeLinear 1 T1 T2 T1 > T2
com.microsoft DequantizeWithOrder 1 Q=int8 S=float > F
com.microsoft DynamicQuantizeLSTM 1 T=float T2 T2 T=float T1=int32 T=float T=float T=float T=float T2 T=float T2 > T=float T=float T=float
com.microsoft DynamicQuantizeMatMul 1 T1=float T2 T1=float T2 T1=float > T1=float
com.microsoft DynamicSparseAttention 1 TQuery TQuery TValue TCache TCache T T M=int32 M=int32 M=int32 M=int32 T T =int64 T T T M=int32 S=float S=float > T TCache TCache M=int32
com.microsoft DynamicTimeWarping 1 F=float > I=int32
com.microsoft EPContext 1 T+ > T+
com.microsoft EmbedLayerNormalization 1 T1=int32 T1=int32 T T T T T T1=int32 T1=int32 > T T1=int32 T
com.microsoft EngramGate 1 T T T T T T > T T
com.microsoft ExpandDims 1 T =int32 > T
com.microsoft FastGelu 1 T T > T
com.microsoft FusedConv 1 T T T T > T
com.microsoft FusedGemm 1 T T T > T
com.microsoft FusedMatMul 1 T T > T
com.microsoft FusedMatMulActivation 1 T T > T
com.microsoft GatedAdd 1 T T T T > T
com.microsoft GatedDeltaNet 1 T T T TI=int32 TG TG TS=float TS=float TS=float TI=int32 TI=int32 > T TS=float TS=float
com.microsoft GatedDeltaNetStateReplay 1 T=float T=float T=float TI=int64 > T=float
com.microsoft GatedRMSNorm 1 T T T > T
com.microsoft GatedRelativePositionBias 1 T T T T T T M=int32 > T
com.microsoft GatherBlockQuantized 1 T1 Tind T2 T1 > T2
com.microsoft GatherND 1 T Tind > T
com.microsoft GatherPacked 1 T1=uint8 Tind > T2
com.microsoft Gelu 1 T > T
com.microsoft GemmFastGelu 1 T T T > T
com.microsoft GemmFloat8 1 TA TB TC TS=float TS=float TS=float > TR
com.microsoft GemmaRotaryEmbedding 1 U=float T=float16 T=float16 T=float16 T=float16 > T=float16 T=float16
com.microsoft GreedySearch 1 I=int32 I=int32 I=int32 T=float I=int32 I=int32 I=int32 > I=int32
com.microsoft GridSample 1 T1 T1 > T2
com.microsoft GroupNorm 1 T M M > T
com.microsoft GroupQueryAttention 1 T T T T_CACHE T_CACHE M=int32 M=int32 T T =int64 T T T_KV_SCALE=float T_KV_SCALE=float T T M=int32 > T T_CACHE T_CACHE T
com.microsoft HyperConnectionLowRankMix 1 T T T T T T T > T T T
com.microsoft HyperConnectionPostMix 1 T T M M > T
com.microsoft HyperConnectionPreMix 1 T M > T
com.microsoft Inverse 1 T > T
com.microsoft Irfft 1 T > T
com.microsoft IsAllFinite 1 V* > T=bool
com.microsoft LinearAttention 1 T T T S T T > T S
com.microsoft LinearAttentionGate 1 T TF=float TF=float T > T T
com.microsoft LongformerAttention 1 T T T T T T G=int32 > T
com.microsoft MRotaryEmbedding 1 T M=int64 T T > T
com.microsoft Mamba2Verify 1 T=bfloat16 T=bfloat16 F=float T=bfloat16 T=bfloat16 F=float F=float F=float F=float I=int32 > T=bfloat16 T=bfloat16 F=float T=bfloat16 F=float
com.microsoft MatMulBlockQuantizedFp4Weight 1 T T1=uint8 T2=uint8 T3=float T3=float T > T
com.microsoft MatMulBlockQuantizedFp8Weight 1 T T1=float8e4m3fn T2=float T2=float T > T
com.microsoft MatMulBnb4 1 T1 T2=uint8 T1 > T1
com.microsoft MatMulFpQ4 1 T1=float T2=uint8 T3=int64 > T1=float
com.microsoft MatMulInteger16 1 T1 T2 > T3
com.microsoft MatMulIntegerToFloat 1 T1 T2 T3 T3 T1 T2 T3 > T3
com.microsoft MatMulNBits 1 T1 T2=uint8 T1 T3 T4=int32 T1 > T1
com.microsoft MatMulNBitsMlp 1 T1 T1 T1 T2=uint8 T1 T1 T2=uint8 T1 T1 > T1 T1
com.microsoft MatMulNBitsQLoRA 1 T TQ=uint8 T TQ=uint8 T TQ=uint8 T > T
com.microsoft MatMulNBitsQkv 1 T1 T1 T1 T2=uint8 T1 T1 T2=uint8 T1 T1 T2=uint8 T1 T1 > T1 T1 T1 T1
com.microsoft MatMulPacked 1 T1 T2=uint8 Tscale=float > T1
com.microsoft MaxpoolWithMask 1 T=float =int32 > T=float
com.microsoft MoE 1 T T T T T T T T > T
com.microsoft MoEGroupRouter 1 T TF=float T > T TF=float TF=float
com.microsoft MoEPacked 1 T TR T2=uint8 T2=uint8 T2=uint8 TR > T
com.microsoft MulInteger 1 T T T T > T1=int32
com.microsoft MultiHeadAttention 1 T T T T M=int32 T T T M=int32 M=int32 > T T T QK
com.microsoft MurmurHash3 1 T1 > T2
com.microsoft NGramHashMapping 1 M M M M M M =int32 > M M
com.microsoft NGramRepeatBlock 1 Tid=int64 T=float > T=float
com.microsoft NhwcConv 1 T T T > T
com.microsoft NhwcFusedConv 1 T T T T > T
com.microsoft NhwcMaxPool 1 T > T
com.microsoft PackedAttention 1 T T T M=int32 M=int32 T > T
com.microsoft PackedMultiHeadAttention 1 T T T T M=int32 M=int32 T > T
com.microsoft PackedSparseAttentionIndexer 1 T T T T T T M=int32 M=int32 T T T I=int64 T_KEY T T M=int32 M=int32 M=int32 M=int32 M=int32 M=int32 M=int32 > M=int32 M=int32 T_KEY T T M=int32 T M=int32 M=int32
com.microsoft PackedSparseAttentionIndexerMerge 1 T=int32 T=int32 T=int32 T=int32 T=int32 T=int32 T=int32 > T=int32 T=int32 T=int32
com.microsoft Pad 1 T =int64 T > T
com.microsoft PagedAttention 1 T T T T_CACHE T_CACHE S=int32 S=int32 S=int32 T T S=int32 T T T T_KV_SCALE=float T_KV_SCALE=float S=int32 > T T_CACHE T_CACHE
com.microsoft QAttention 1 T1 T2 T3 T3 T3 T4=int32 T1 T2 T3 > T3 T3
com.microsoft QEmbedLayerNormalization 1 T1=int32 T1=int32 T2 T2 T2 T2 T2 T1=int32 T=float T=float T=float T=float T=float T2 T2 T2 T2 T2 > T=float T1=int32
com.microsoft QGemm 1 TA T=float TA TB T=float TB TC=int32 T=float TYZ > TY
com.microsoft QLinearAdd 1 T =float T T =float T =float T > T
com.microsoft QLinearAveragePool 1 T =float T =float T > T
com.microsoft QLinearConcat 1 TF=float T8 TV+ > T8
com.microsoft QLinearConv 1 T1 =float T1 T2 =float T2 =float T3 T4=int32 > T3
com.microsoft QLinearGlobalAveragePool 1 T =float T =float T > T
com.microsoft QLinearLeakyRelu 1 T =float T =float T > T
com.microsoft QLinearMul 1 T =float T T =float T =float T > T
com.microsoft QLinearReduceMean 1 T =float T =float T > T
com.microsoft QLinearSigmoid 1 T =float T =float T > T
com.microsoft QLinearSoftmax 1 T =float T =float T > T
com.microsoft QLinearWhere 1 B=bool T TF=float T T TF=float T TF=float T > T
com.microsoft QMoE 1 T T T1 T2 T T1 T2 T T1 T2 T T1 T1 T1 T T4=float T4=float T4=float T4=float T2 T2 > T
com.microsoft QOrderedAttention 1 Q=int8 S=float S=float S=float S=float Q=int8 Q=int8 Q=int8 S=float S=float S=float S=float S=float S=float S=float S=float S=float G=int32 Q=int8 S=float > Q=int8
com.microsoft QOrderedGelu 1 Q=int8 S=float S=float > Q=int8
com.microsoft QOrderedLayerNormalization 1 Q=int8 S=float F F S=float > Q=int8
com.microsoft QOrderedLongformerAttention 1 Q=int8 S=float Q=int8 S=float S=float S=float S=float F=float16 Q=int8 S=float S=float S=float G=int32 S=float > Q=int8
com.microsoft QOrderedMatMul 1 Q=int8 S=float Q=int8 S=float S=float S=float Q=int8 S=float > Q=int8
com.microsoft QuantizeBFP 1 T1 > T2=uint8 T3=int64 T3=int64
com.microsoft QuantizeLinear 1 T1 T1 T2 > T2
com.microsoft QuantizeWithOrder 1 F S=float > Q=int8
com.microsoft QuickGelu 1 T > T
com.microsoft RMSNormRotary 1 T F=float I=int64 TCos TCos TI=int32 > TOut F=float
com.microsoft Range 1 T T T > T
com.microsoft ReduceSumInteger 1 T1 > T2
com.microsoft RelativePositionBias 1 T U=int64 U=int64 > T
com.microsoft RemovePadding 1 T M=int32 > T M=int32 M=int32 M=int32
com.microsoft RestorePadding 1 T M=int32 > T
com.microsoft Rfft 1 T > T
com.microsoft RotaryEmbedding 1 T M=int64 T T > T
com.microsoft RouterGateUpProj 1 T T > T T
com.microsoft SampleOp 1 T > T
com.microsoft Sampling 1 I=int32 I=int32 I=int32 T=float I=int32 I=int32 I=int32 I=int32 I=int32 > I=int32 T=float
com.microsoft ScaledSiLU 1 T M > T
com.microsoft SkipGroupNorm 1 T M M T T > T T
com.microsoft SkipLayerNormalization 1 T T T T T > T U=float U=float T
com.microsoft SkipSimplifiedLayerNormalization 1 T T T T > T U=float U=float T
com.microsoft Snpe 1 T* > T*
com.microsoft SparseAttention 1 T T T T T M=int32 M=int32 M=int32 M=int32 T T > T T T
com.microsoft SparseAttentionIndexer 1 T T T T T T TB=int64 T T T T I=int64 M=int32 T > M=int32 T T
com.microsoft SparsePagedAttention 1 T T T T_CACHE T_CACHE S=int32 S=int32 S=int32 S=int32 S=int32 S=int32 T T S=int32 T T T T T T_KV_SCALE=float T_KV_SCALE=float S=int32 > T T_CACHE T_CACHE
com.microsoft SparseToDenseMatMul 1 T T1 > T1
com.microsoft SpeculativePrefixCommit 1 I64=int64 I64=int64 I32=int32 I64=int64 I64=int64 I64=int64 I64=int64 > I32=int32 I64=int64 I64=int64
com.microsoft SwiGLU 1 T T > T
com.microsoft Tokenizer 1 T=string > T=string
com.microsoft TorchEmbedding 1 T =int64 =int64 =bool > T
com.microsoft TransposeMatMul 1 T T > T
com.microsoft Trilu 1 T =int64 > T
com.microsoft UnfoldTensor 1 T > T
com.microsoft Unique 1 T > T =int64 =int64
com.microsoft VarlenCausalConvWithState 1 T T M=int32 T T M=int32 T T > T T T
com.microsoft VarlenNGramHashMapping 1 M M M S=int32 M M M =int32 S=int32 S=int32 > M M S=int32 M
com.microsoft WhisperBeamSearch 1 F I=int32 I=int32 I=int32 I=int32 T T M=int32 M=int32 I=int32 I=int32 I=int32 I=int32 I=int32 T > I=int32 T T V=float T
com.microsoft WordConvEmbedding 1 T=int32 T1=float T1=float T1=float > T1=float
com.microsoft.nchwc AveragePool 1 T=float > T=float
com.microsoft.nchwc Conv 1 T=float T=float T=float T=float > T=float
com.microsoft.nchwc GlobalAveragePool 1 T=float > T=float
com.microsoft.nchwc GlobalMaxPool 1 T=float > T=float
com.microsoft.nchwc MaxPool 1 T=float > T=float
com.microsoft.nchwc ReorderInput 1 T=float > T=float
com.microsoft.nchwc ReorderOutput 1 T=float > T=float
com.microsoft.nchwc Upsample 1 T=float > T=float
com.ms.internal.nhwc AveragePool 7,10,11,19 T > T
com.ms.internal.nhwc BatchNormalization 7,9 T T T T T > T T T T T
com.ms.internal.nhwc BatchNormalization 14 T T T U U > T U U
com.ms.internal.nhwc BatchNormalization 15 T T1 T1 T2 T2 > T T2 T2
com.ms.internal.nhwc Conv 1,11 T T T > T
com.ms.internal.nhwc ConvTranspose 1,11 T T T > T
com.ms.internal.nhwc DepthToSpace 1,11,13,28 T > T
com.ms.internal.nhwc GlobalAveragePool 1 T > T
com.ms.internal.nhwc GlobalLpPool 2 T > T
com.ms.internal.nhwc GlobalMaxPool 1 T > T
com.ms.internal.nhwc GridSample 16,20 T1 T2 > T1
com.ms.internal.nhwc InstanceNormalization 6 T T T > T
com.ms.internal.nhwc LRN 1,13 T > T
com.ms.internal.nhwc LpPool 11,18 T > T
com.ms.internal.nhwc MaxPool 1 T > T
com.ms.internal.nhwc MaxPool 8,10,11,12 T > T I=int64
com.ms.internal.nhwc MaxUnpool 9,11 T1 T2=int64 T2=int64 > T1
com.ms.internal.nhwc QLinearAveragePool 1 T =float T =float T > T
com.ms.internal.nhwc QLinearConv 10 T1 =float T1 T2 =float T2 =float T3 T4=int32 > T3
com.ms.internal.nhwc QLinearConvTranspose 1 T1 =float T1 T2 =float T2 =float T3 T4=int32 > T3
com.ms.internal.nhwc Resize 11,13,18,19 T1 T2 =float =int64 > T1
com.ms.internal.nhwc SpaceToDepth 1,13,28 T > T
)table"
