# The one description of a build: its parts and their flags. formats/ has the rest, for each kind of object file.
# CMake includes these files, and the server reads them too, so they keep to set(), with ${} and without quotes,
# and to if(A AND B), else() and endif(), not nested.
#
# The reader first sets `root` to the folder kernels/, and says which of these hold: gcc, clang, x86_64, glibc,
# android, and small, which is --optimize size.

# A source belongs to the first of these parts that matches it. A build has the parts that it asks for, and the
# sources of its kernels. With each x.h that those include, it also has x.cc.
set(parts c_api onnx_reader ort_reader loading runtime microkernels operators patterns passes drop_in java runner)
set(c_api_sources api/c_api.cc)
set(onnx_reader_sources model/onnx_*.cc)
set(ort_reader_sources model/ort_*.cc)
set(loading_sources model/*.cc selection/*.cc runtime/admission.cc runtime/*_files.cc runtime/program_layout.cc
                    runtime/*weights.cc)
set(runtime_sources api/*.cc base/*.cc runtime/*.cc types/*.cc passes/pipeline.cc passes/lower.cc
                    passes/place_buffers.cc)
set(microkernels_sources simd/*.cc)
set(operators_sources ops/*/*.cc)
set(patterns_sources patterns/*.cc)
set(passes_sources passes/*.cc)
set(drop_in_sources onnxruntime_api/*.cc)
set(java_sources java/*.cc)
set(runner_sources tools/*.cc)

# For every source.
set(flags
    -Os -fPIC -fvisibility=hidden -ffunction-sections -fdata-sections
    -fno-exceptions -fno-rtti -fno-threadsafe-statics -fno-asynchronous-unwind-tables -fno-unwind-tables
    -fopenmp-simd -ffp-contract=fast -fno-math-errno -fno-trapping-math -fno-strict-aliasing -fwrapv)
# After those, for the sources of one part.
set(microkernels_flags -O2)
set(java_flags -Oz)

if(gcc)
  # Unlike Clang's, it costs next to no time.
  set(flags ${flags} -Oz)
  # These copy code to save a jump.
  set(microkernels_flags ${microkernels_flags} -fno-thread-jumps -fno-tree-pre)
endif()
if(gcc AND x86_64)
  # Optimising for size would make every memcpy a `rep movsb`, which is slow to start.
  set(flags ${flags} -mstringop-strategy=libcall -malign-data=abi)
  # Only the alignment of loops pays for its padding.
  set(microkernels_flags ${microkernels_flags} -fno-align-functions -fno-align-jumps -fno-align-labels)
endif()

# For the parts that replaying a plan spends no time in.
set(cold_flags -Oz)
if(gcc)
  set(cold_flags -fno-move-loop-invariants -fno-tree-loop-im -fno-caller-saves -fira-region=one)
  set(runtime_flags ${cold_flags})
endif()
if(gcc AND x86_64)
  set(cold_flags ${cold_flags} -mstringop-strategy=rep_byte)
endif()
set(loading_flags ${cold_flags})
if(gcc)
  set(loading_flags ${cold_flags} -fno-tree-loop-optimize)
endif()
set(onnx_reader_flags ${loading_flags})
set(ort_reader_flags ${loading_flags})
if(small)
  set(c_api_flags ${loading_flags})
  set(runtime_flags ${loading_flags})
endif()
if(small AND gcc)
  set(operators_flags ${cold_flags})
  set(passes_flags ${loading_flags})
  set(microkernels_flags ${microkernels_flags} -fno-tree-ch -fno-align-loops)
endif()
if(gcc)
  # On 32-bit Arm it would remark on a change of ABI in GCC 7.
  set(flags ${flags} -Wno-psabi)
endif()
if(clang)
  set(flags ${flags} -Wno-c++11-narrowing -Wno-pass-failed -include os/libcxx.h)
endif()
