// The free functions that lower each construct, under the name of their file. They all call each other.
#pragma once

#include <functional>

#include "extractor/lower/context.h"

namespace kgen::lower {

// emit_call.cpp: adding a call to the IR, with the loads and copies that Warp puts around one.

// Numbers the results, then gives constants their variables, then loads pointers, all but the first if asked.
Operand emit_call(Context& context, ir::Call call, std::span<const Type> results, const Operands& arguments,
                  bool keep_first_pointer = false);
Variable* emit_call(Context& context, ir::Call call, const Type& result, const Operands& arguments,
                    bool keep_first_pointer = false);
Variable* emit_load(Context& context, Variable* variable);
Operands load_all(Context& context, Operands operands);
Variable* emit_copy(Context& context, Variable* variable);
Variable* copy_if_pointer(Context& context, Variable* variable);

// lower_expression.cpp: expressions, and the operators in them.

Operand static_value(Context& context, const Object& object);
Operand lower_expression(Context& context, const Node& node);

// A global helper named like the operator's builtin, such as `add`, is tried first.
Operand apply_operator(Context& context, Operator op, Operand left, Operand right);

Variable* build_tuple(Context& context, const Operands& members);
Variable* lower_value(Context& context, const Node& node);
Variable* lower_condition(Context& context, const Node& node);

// lower_access.cpp: reading attributes, subscripts and slices.

// A subscript chain such as a[i][j, k], reduced to one value and the indices still to apply to it.
struct Subscripted {
  Variable* target;
  std::vector<const Node*> indices;
};

Operand lower_attribute(Context& context, const Node& node, Operand object);
Variable* field_address(Context& context, Variable* object, std::string_view field, const Type& type);
Variable* component_index(Context& context, const Type& type, std::string_view letter);
const ir::Place* place_of(Context& context, Variable* variable);

const ir::Place* extend_place(Context& context, const ir::Place* parent, ir::Place::Kind kind, const Operands& indices,
                              std::string_view field = {});

enum class Use : std::uint8_t { Read, Write };

// Warp reads m[i][j] as m[i, j], and gives an array only as many of the indices as it has dimensions.
Subscripted lower_subscript_chain(Context& context, const Node& node, Use use = Use::Read);

Operands lower_indices(Context& context, const Subscripted& access);
Variable* index_into(Context& context, Variable* target, const Operands& indices);
Variable* emit_extract(Context& context, Variable* target, const Operands& indices);

// The type of composite[indices]. Where one of them is a slice, Warp passes the part's shape as template arguments.
Type part_type(Context& context, const Type& whole, const Operands& indices,
               std::vector<ir::TemplateArgument>& slice_shape);

Variable* make_slice(Context& context, const Operands& bounds);
Variable* make_constant_slice(Context& context, SliceBounds bounds);

// Warp marks an omitted bound with the opposite end of the range of int.
Variable* array_slice(Context& context, const Node& slice);

// *vector, or *vector[1:3].
void unpack_starred(Context& context, const Node& node, Operands& into);

// lower_adjoint.cpp: wp.adjoint[x], with which a custom gradient reads and writes the derivative of x.

inline bool is_adjoint_subscript(const Node& node) {
  return node.is(Kind::Subscript) && node[0].is(Kind::Attribute) && node[0].text == "adjoint";
}

Variable* lower_adjoint(Context& context, const Node& subscript);
void store_adjoint(Context& context, const Node& subscript, const Variable* value);

// lower_call.cpp: finding what a call calls, its arguments, and builtins that the table describes.

// The meaning of a dotted name that starts outside the function, or of type(x) and its attributes.
std::optional<Object> resolve_statically(Context& context, const Node& node);

Operand lower_call(Context& context, const Node& node, int expected_results = 0);
Operand call_builtin(Context& context, std::string_view name, Operands positional);
Operand call_builtin(Context& context, const Builtin& builtin, const Arguments& arguments);
[[noreturn]] void fail_overload(Context& context, std::string_view name, const Arguments& arguments);

// lower_special_builtin.cpp: builtins that the table cannot describe: constructors, and calls that Warp folds.

std::optional<Operand> call_special(Context& context, const Builtin& builtin, const Arguments& arguments);
int constant_int(Context& context, Operand operand, std::string_view what);
// Some of Warp's builtins happen to take the value's type.
void refuse_value_as_dtype(Context& context, const Operand* dtype);
Type type_argument(Context& context, const Operand* operand);

// A value that is no tuple counts as a tuple of one.
Operands tuple_members(Context& context, Operand operand);

// lower_helper_call.cpp: calls of @wp.func helpers and of struct constructors.

Definition* select_helper(Context& context, Overloads& overloads, const Arguments& arguments);
const ir::Function& lowered_helper(Context& context, Definition& definition);
std::optional<Operand> call_helper(Context& context, Overloads& overloads, const Arguments& arguments);
Operand construct_struct(Context& context, const Type& type, const Arguments& arguments);

// lower_gradient.cpp: wp.grad(helper), which runs a helper's adjoint in forward code.

GradientOf gradient_of(const Arguments& arguments, const Node& at);
Operand call_gradient(Context& context, GradientOf gradient, const Arguments& arguments);

// lower_tile_operator.cpp: indexing, assignment and arithmetic on tiles. Touching a single element moves a tile into
// shared memory.

// A negative index counts from the end, which costs code unless the index is a constant.
Operand tile_index(Context& context, const Node& node, const Type& tile, std::size_t dimension);

Variable* index_tile(Context& context, Variable* tile, const Operands& indices);

// Indices past the tile's own go into its vector or matrix.
Type tile_part_type(Context& context, Variable* tile, const Operands& indices);

Variable* tile_element(Context& context, Variable* tile, const Operands& indices);
Variable* emit_tile_alias(Context& context, std::string_view builtin, Variable* source, TileType alias,
                          const Operands& arguments);
Variable* tile_view(Context& context, Variable* tile, const Operands& offset, const Operand* shape);
void store_in_tile(Context& context, Variable* tile, const Operands& indices, Operand stored);

// With no indices, the operand is a whole tile.
void update_tile(Context& context, std::string_view builtin, Variable* tile, const Operands& indices, Operand operand);

std::optional<Operand> apply_tile_operator(Context& context, std::string_view builtin, const Arguments& arguments);

// lower_tile_builtin.cpp: the wp.tile_* builtins. Their result types depend on the values of constant arguments.

Operand call_tile_builtin(Context& context, std::string_view name, const Arguments& arguments);

// lower_tile_algebra.cpp: the builtins that multiply, factorise and solve with tiles.

// Nothing if the name is that of another builtin.
std::optional<Operand> call_tile_algebra(Context& context, std::string_view name, const Arguments& arguments);

// lower_statement.cpp: statements and branches.

void lower_block(Context& context, syntax::Nodes nodes);
void lower_statement(Context& context, const Node& node);

using Fill = std::function<void()>;

// `if_false` is empty where there is no `else`.
void emit_branch(Context& context, Variable* condition, const Fill& if_true, const Fill& if_false);

// lower_loop.cpp: loops, unrolled or dynamic, and their jumps.

// A Break or Continue of the loop with this body, rather than of one inside it.
bool has_own_jump(syntax::Nodes body, Kind jump);

void lower_for(Context& context, const Node& node);
void lower_while(Context& context, const Node& node);
void lower_jump(Context& context, const Node& node);

// lower_assignment.cpp: plain assignment, to names, elements, components and fields.

void lower_assignment(Context& context, const Node& node);

// Gives a name a new value, or writes through it if it is a `wp.ref`. Refuses a value of another type than the name
// has.
void bind_name(Context& context, std::string_view name, Variable* value);

// lower_update.cpp: augmented assignment, such as `+=`.

void lower_update(Context& context, const Node& node);

// lower_store.cpp: the last step of an assignment, once its target and value are lowered.

// What `node.attribute = ...` changes.
Variable* object_to_modify(Context& context, const Node& node);

Variable* component_address(Context& context, Variable* pointer, const Operands& indices);

// Calls `assign_inplace`, `add_inplace` or the like on a local vector or matrix.
void modify_in_place(Context& context, std::string_view builtin, Variable* target, const Operands& indices,
                     Operand operand);

void store_subscript(Context& context, Variable* target, const Operands& indices, Operand stored);
void store_attribute(Context& context, const Node& target, Variable* object, Operand stored);

// lower_element_part.cpp: writes to a part of an array's element, such as bodies[i].velocity.x, which Warp spells as
// one C++ expression.

struct Part {
  ir::ElementPart place;
  Type type;
};

// Like lower_expression() and index_into(), for what stands before the last step of an assignment's target.
// An element of an array, or a part of one, comes back as a pointer that select_part() can narrow.
Operand lower_target(Context& context, const Node& node);
Variable* index_target(Context& context, Variable* target, const Operands& indices);

// Nothing unless `whole` is such a pointer, and Warp has an accessor for the step.
std::optional<Part> select_part(Context& context, Variable* whole, std::string_view attribute);
std::optional<Part> select_part(Context& context, Variable* whole, const Operands& indices);

void write_part(Context& context, const Part& part, Variable* value, ir::Update update = ir::Update::Replace);

// For a dialect without accessors, which reads the path off the syntax. False if it is not one that Warp spells out.
bool try_store_in_element(Context& context, const Node& target, Variable* stored);

// lower_function.cpp: one kernel or helper, from its parameters to what it returns.

std::unique_ptr<ir::Function> lower_function(ModuleContext& module, Definition& definition);

// After the kernel: the custom gradients and replays of its helpers, and what those call.
void lower_callbacks(ModuleContext& module);

// Lowers it once, and adds it to the module.
ir::Function& lower_helper(ModuleContext& module, Definition& definition);

}  // namespace kgen::lower
