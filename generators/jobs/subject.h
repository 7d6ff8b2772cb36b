// A subject is a field of work, such as contacts or sparse matrices: rules for its quantities, and jobs that use them.
// Both are written in the notation of composer/idiom.h, and name a quantity wherever they need it:
//
//   # measure the gap along the normal        an optional comment for the rule below
//   gap/dist = wp.dot(normal, offset)         a rule of one line. Several for one quantity are alternatives
//   friction:                                 a rule of several lines, which assign `friction`
//       ...
//   # apply the contact forces                what the job below is for
//   job eval_contacts/contact_forces:         names for the kernel, and its statements
//       need gap                              derives a quantity here, rather than in the block that first reads it
//
// The name of an array or a setting gives its role by its ending, as in &contact_normal, unless `:role` follows.
#pragma once

#include <deque>
#include <map>
#include <span>
#include <string_view>
#include <vector>

#include "generators/composer/idiom.h"

namespace kgen::gen {

struct SubjectText {
  std::string_view noun;  // These five are as in Domain.
  std::string_view index_names;
  std::string_view size_names;
  std::string_view batch_noun;
  std::string_view struct_names;
  std::string_view code;
  int rank = 1;
  bool needs_float32 = false;  // As Warp's meshes and grids do.
  bool block_wide = false;     // A block does each job, and `lane` is a thread's place in it.
};

struct Subject;

struct Job : Idiom {
  using Idiom::Idiom;

  const Subject* subject = nullptr;
  int least_cost = 0;  // With all that it derives, as are its `needs` and `offers`.
  int most_cost = 0;
  int choices = 0;  // Roughly how many coins are tossed in writing it.
};

struct Subject {
  explicit Subject(const SubjectText& text);
  Subject(const Subject&) = delete;

  Domain domain;
  bool needs_float32;
  bool block_wide;
  std::map<std::string_view, std::vector<Idiom>> rules;  // By their quantity.
  std::vector<Job> jobs;
};

const std::deque<Subject>& subjects();

extern const SubjectText kActuatorSubject;
extern const SubjectText kAttentionSubject;
extern const SubjectText kBookkeepingSubject;
extern const SubjectText kClothSubject;
extern const SubjectText kConstraintSubject;
extern const SubjectText kContactSubject;
extern const SubjectText kKinematicsSubject;
extern const SubjectText kLatticeSubject;
extern const SubjectText kNeighbourSubject;
extern const SubjectText kRaySubject;
extern const SubjectText kRewardSubject;
extern const SubjectText kSparseSubject;
extern const SubjectText kSurfaceSubject;
extern const SubjectText kTileSubject;

}  // namespace kgen::gen
