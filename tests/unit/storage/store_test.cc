#include "storage/store.h"

#include <gtest/gtest.h>

#include <thread>

#include "storage/models.h"
#include "storage/products.h"

namespace opkiln::storage {
namespace {

class StoreTest : public testing::Test {
 protected:
  std::string add_blob(Store& store, std::string_view content, bool with_row) {
    Draft draft(store.scratch());
    draft.append(content);
    if (!with_row) {
      BlobStore(blob_folder(folder_.path())).add(draft);
      return draft.finish();
    }
    const Store::Hold hold = store.add(draft);
    store.catalog().write([&](Database& db) { put_model(db, {{.digest = draft.finish(), .size = 1}}); });
    return draft.finish();
  }

  const TemporaryFolder folder_{testing::TempDir()};
};

TEST_F(StoreTest, AFailedWriteLeavesNothing) {
  Store store(folder_.path());
  const auto fail_halfway = [](Database& db) {
    find_or_add_product(db, "camera");
    db.run("INSERT INTO members VALUES (1, 'a', 404, NULL)");  // No such model.
  };
  EXPECT_THROW(store.catalog().write(fail_halfway), std::runtime_error);
  EXPECT_TRUE(store.catalog().write(list_products).empty());
}

TEST_F(StoreTest, AReadSeesOneState) {
  Store store(folder_.path());
  store.catalog().read([&](Database& db) {
    EXPECT_TRUE(list_products(db).empty());
    store.catalog().write([](Database& writer) { find_or_add_product(writer, "camera"); });
    EXPECT_TRUE(list_products(db).empty());
  });
  EXPECT_EQ(store.catalog().read(list_products).size(), 1);
}

TEST_F(StoreTest, ANewerCatalogIsRefused) {
  Store(folder_.path()).catalog().write([](Database& db) { db.run("PRAGMA user_version = 1000"); });
  EXPECT_THROW(Store{folder_.path()}, std::runtime_error);
}

TEST_F(StoreTest, OpeningClearsAwayDraftsAndSetsAsideWhatItDoesNotKnow) {
  std::optional<Store> store(folder_.path());
  const std::string kept = add_blob(*store, "committed", true);
  const std::string unknown = add_blob(*store, "renamed, but never committed", false);
  write_file(store->scratch() / "draft", "half");
  store.reset();
  store.emplace(folder_.path());
  EXPECT_EQ(store->blobs().list(), std::vector{kept});
  ASSERT_EQ(store->set_aside().list().size(), 1);
  EXPECT_EQ(store->set_aside().list()[0].digest, unknown);
  EXPECT_TRUE(std::filesystem::is_empty(store->scratch()));
}

TEST_F(StoreTest, ABlobGoesWithItsLastHoldUnlessARowNamesIt) {
  Store store(folder_.path());
  const auto add = [&] {
    Draft draft(store.scratch());
    draft.append("content");
    return store.add(draft);
  };
  std::optional<Store::Hold> first = add(), second = add();
  first.reset();
  store.sweep({sha256("content")});
  EXPECT_EQ(store.blobs().check(sha256("content")), BlobState::kSound);
  second.reset();
  EXPECT_EQ(store.blobs().check(sha256("content")), BlobState::kMissing);
}

TEST_F(StoreTest, AReadEndsWhenItsCallerHasGone) {
  Store store(folder_.path());
  const auto count_for_ever = [](Database& db) {
    db.run("WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n");
  };
  int questions = 0;
  EXPECT_THROW(store.catalog().read([&] { return ++questions == 3; }, count_for_ever), std::system_error);
  EXPECT_TRUE(store.catalog().read(list_products).empty());
}

TEST_F(StoreTest, OthersWriteBetweenTheStepsOfALongWrite) {
  Store store(folder_.path());
  std::jthread other;
  store.catalog().write_in_steps(never, [&](Database& db) {
    if (!other.joinable())
      other = std::jthread(
          [&] { store.catalog().write([](Database& own) { find_or_add_product(own, "camera"); }); });
    return list_products(db).empty();
  });
  EXPECT_EQ(store.catalog().read(list_products).size(), 1);
}

TEST_F(StoreTest, AWriteToACatalogThatWasRemovedFails) {
  Store store(folder_.path());
  std::filesystem::remove(catalog_file(folder_.path()));
  EXPECT_THROW(store.catalog().write(list_products), std::runtime_error);
}

TEST_F(StoreTest, ABlobThatIsBeingReadOutlivesItsRemoval) {
  Store store(folder_.path());
  const std::string digest = add_blob(store, "content", false);
  const FileView view = store.blobs().open(digest);
  store.sweep({digest});
  EXPECT_TRUE(store.blobs().list().empty());
  EXPECT_EQ(view.bytes(), "content");
}

TEST_F(StoreTest, WhatABackupKeepsIsSweptAfterIt) {
  Store store(folder_.path());
  const std::string gone = add_blob(store, "gone", false), back = add_blob(store, "back", false);
  Descriptor kept = BlobStore(blob_folder(folder_.path())).keep_all();
  store.sweep({gone, back});
  EXPECT_EQ(store.blobs().list().size(), 2);
  add_blob(store, "back", true);
  kept.close();
  store.sweep({});
  EXPECT_EQ(store.blobs().list(), std::vector{back});
}

}  // namespace
}  // namespace opkiln::storage
