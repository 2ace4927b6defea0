find_package(SQLite3 3.37 REQUIRED)

add_library(opkiln_storage STATIC backup.cc blob_store.cc builds.cc catalog.cc collection.cc database.cc
            folder.cc footprint.cc membership.cc migrations.cc models.cc products.cc properties.cc releases.cc
            rollups.cc rotation.cc set_aside.cc staging.cc store.cc tokens.cc version4.cc weights.cc)
target_link_libraries(opkiln_storage PUBLIC opkiln_support PRIVATE SQLite::SQLite3)
