# Writes OUTPUT, which defines analyzer_stamp() as a digest of the files that LIST names.
file(STRINGS ${LIST} files)
foreach(file IN LISTS files)
  file(SHA256 ${file} digest)
  string(APPEND digests ${digest})
endforeach()
string(SHA256 digest "${digests}")
string(SUBSTRING ${digest} 0 7 digest)
file(WRITE ${OUTPUT} "namespace opkiln {\nint analyzer_stamp() { return 0x1${digest}; }\n}\n")
