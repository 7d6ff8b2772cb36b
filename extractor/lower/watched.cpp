#include "extractor/lower/watched.h"

namespace kgen::lower {

Object read_item(const Object& item, const Node& at) {
  const auto* watched = item.as<Watched>();
  if (watched == nullptr) return item;
  watched->reads->insert(watched->number);
  if (watched->value == nullptr) refuse(reason::kNeedsInterpreter, at, "only Python can evaluate this item");
  return *watched->value;
}

Object read_whole(const Object& object, const Node& at) {
  Object value = read_item(object, at);
  const auto* collection = value.as<Collection>();
  if (collection == nullptr) return value;
  // All are noted before any can fail, which saves trials.
  for (const Object& item : *collection->items) {
    if (const auto* watched = item.as<Watched>()) watched->reads->insert(watched->number);
  }
  auto items = std::make_shared<std::vector<Object>>();
  for (const Object& item : *collection->items) items->push_back(read_whole(item, at));
  return Collection{collection->kind, std::move(items)};
}

}  // namespace kgen::lower
