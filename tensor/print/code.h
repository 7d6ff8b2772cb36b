// The body of a C++ function while it is written: nested scopes, their names, and the values that each has computed.
#pragma once

#include "tensor/fuse/variables.h"

namespace kgen::tensor {

enum class Binding : std::uint8_t { Conditional, Or, And, Bits, Comparison, Sum, Product, Prefix, Primary };

struct Expression {
  std::string text;
  Binding binding = Binding::Primary;
  bool is_int = false;  // C++ takes it for an `int`, though it stands for an int64.

  std::string operand(Binding least) const { return binding < least ? "(" + text + ")" : text; }
};

// When a definition that is mentioned once gives way to its value.
enum class Inlining : std::uint8_t { Never, IfOnlyCopied, Always };

struct Statement {
  enum class Kind : std::uint8_t { Line, Block, Loop };

  std::string text;  // A block's is its header.
  Kind kind = Kind::Line;
  std::string defines;  // It is dropped if nothing mentions that name.
  Expression value;
  Inlining inlining = Inlining::Never;
  std::vector<Statement> body;
};

using Statements = std::vector<Statement>;

int count_mentions(std::string_view text, std::string_view name);

// With two spaces for each level.
std::string text_of(const Statements& statements, int depth = 1);

class Code {
 public:
  // No local takes a name of `taken`, and only loops those of `for_loops`.
  Code(Names taken, Names for_loops);

  void line(std::string text);
  void add(Statement statement);
  std::string claim(const std::string& wanted);
  void release(const std::string& name);
  std::string define(std::string_view type, const std::string& wanted, const Expression& value, Inlining inlining);
  std::string define(std::string_view type, const std::string& wanted, const std::string& value) {
    return define(type, wanted, {value}, Inlining::Never);
  }

  // Nothing moves out of a block, whose condition may be what makes it safe.
  void open(std::string header, Statement::Kind kind = Statement::Kind::Block);
  void open_loop(const Index& variable, const std::string& first = "0", const std::string& step = "");
  void close();
  Statement detach();  // Closes a scope without adding it.
  void keep_values_here() { scopes_.back().is_barrier = true; }

  Names names() const { return taken_; }
  void keep_for_loops(Names names) { for_loops_.merge(names); }
  void introduce(const Index& variable);
  Index new_variable(const std::string& wanted, const Index& extent);
  Index bind(const std::string& wanted, const std::string& value);
  // The variable of a loop over all of these at once, and their definitions from it.
  Index flat_variable(const Indices& variables, const std::string& wanted);
  void unflatten(const Index& flat, const Indices& variables);
  Index shortest(const Index& offset) const;

  const Expression* find(const std::string& key) const;
  void remember(const std::string& key, Expression value) { scopes_.back().values[key] = std::move(value); }

  // Writes in the outermost scope that has the variables.
  Expression hoisted(const Names& variables, const std::function<Expression()>& write);

 private:
  struct Scope {
    Statement statement;
    bool is_barrier = true;
    Names names;
    std::map<std::string, Index> definitions;
    std::map<std::string, Expression> values;
  };

  std::vector<Scope> scopes_;
  Names taken_;
  Names for_loops_;
};

}  // namespace kgen::tensor
