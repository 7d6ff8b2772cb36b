#include "tensor/read/call_site.h"

namespace kgen::tensor {

bool is_module(const syntax::Node& expression) {
  const syntax::Node& root = syntax::attribute_root(expression);
  return root.is_name("torch") || root.is_name("F") || root.is_name("math");
}

CallSite::CallSite(const syntax::Node& call) : name(call[0].text) {
  if (call[0].is(syntax::Kind::Attribute) && !is_module(call[0])) positional.push_back(&call[0][0]);
  for (const syntax::Node* argument : call.children.subspan(1)) {
    if (argument->is(syntax::Kind::Keyword)) {
      keywords[argument->text] = &(*argument)[0];
    } else {
      positional.push_back(argument);
    }
  }
}

}  // namespace kgen::tensor
