find_package(spdlog REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(HTTPLIB REQUIRED IMPORTED_TARGET cpp-httplib)
pkg_check_modules(PROMETHEUS REQUIRED IMPORTED_TARGET prometheus-cpp-core)
pkg_check_modules(OPENID REQUIRED IMPORTED_TARGET jose libcurl)
find_library(GRPC_REFLECTION grpc++_reflection REQUIRED)

add_subdirectory(usage)
add_subdirectory(ort)
include(libraries/selection.cmake)

add_library(opkiln_server_base STATIC base/memory_budget.cc base/messages.cc base/refusal.cc)
target_link_libraries(opkiln_server_base PUBLIC opkiln_messages opkiln_support)

add_library(opkiln_access STATIC access/access.cc access/caller.cc access/issuer.cc access/key_source.cc
            access/trust.cc)
target_link_libraries(opkiln_access PUBLIC opkiln_server_base opkiln_storage spdlog::spdlog PRIVATE PkgConfig::OPENID)

add_library(opkiln_telemetry STATIC telemetry/log.cc telemetry/metrics.cc)
target_link_libraries(opkiln_telemetry PUBLIC opkiln_support spdlog::spdlog PRIVATE PkgConfig::PROMETHEUS)

add_library(opkiln_builds STATIC libraries/absent_files.cc libraries/android_archive.cc libraries/bundle.cc
            libraries/kernel_list.cc libraries/parts_list.cc libraries/plan.cc libraries/queue.cc libraries/queue_worker.cc
            libraries/symbols.cc libraries/target_limits.cc libraries/toolchain.cc libraries/verify.cc libraries/workshop.cc)
target_link_libraries(opkiln_builds PUBLIC opkiln_access opkiln_base opkiln_messages opkiln_selection opkiln_storage
                      opkiln_telemetry opkiln_usage)

add_library(opkiln_fleet STATIC fleet/ahead.cc fleet/analyses.cc fleet/check.cc fleet/condensed.cc fleet/diff.cc
            fleet/exports.cc fleet/forecast.cc fleet/gate.cc fleet/intake.cc fleet/interface_changes.cc
            fleet/libraries.cc fleet/member_edit.cc fleet/member_files.cc fleet/members.cc fleet/names.cc
            fleet/ort_version.cc fleet/product_edit.cc fleet/product_state.cc fleet/products.cc fleet/queries.cc
            fleet/quotas.cc fleet/reanalysis.cc fleet/recent_plans.cc fleet/releases.cc fleet/size.cc
            fleet/stored_usage.cc fleet/trials.cc fleet/upgrade.cc fleet/upkeep.cc)
target_link_libraries(opkiln_fleet PUBLIC opkiln_builds opkiln_ort)

add_library(opkiln_rpc STATIC rpc/call.cc rpc/heartbeat.cc rpc/rpc_server.cc)
target_link_libraries(opkiln_rpc PUBLIC opkiln_fleet PRIVATE opkiln_stubs ${GRPC_REFLECTION})

add_subdirectory(web)

add_executable(opkiln-server program/backup_schedule.cc program/main.cc program/monitor.cc
               program/self_test.cc program/settings.cc program/settings_file.cc program/tasks.cc)
target_link_libraries(opkiln-server PRIVATE opkiln_descriptor opkiln_rpc opkiln_http PkgConfig::HTTPLIB
                      tomlplusplus::tomlplusplus)

set_source_files_properties(libraries/bundle.cc program/settings.cc PROPERTIES
                            COMPILE_DEFINITIONS OPKILN_VERSION="${PROJECT_VERSION}")
# CLI11 takes half a minute to optimise, and runs once.
set_source_files_properties(program/settings.cc PROPERTIES COMPILE_OPTIONS -O0)
