// log_pattern, logfmt and the try_ casts.

#include "executor/compile/calls.h"
#include "executor/compile/kernels.h"
#include "executor/expression_shapes.h"
#include "pg/function_catalog.h"
#include "pg/guard.h"
#include "pg/nodes.h"
#include "text/log_pattern.h"
#include "text/logfmt.h"
#include "vector/kernels/row_function.h"

namespace columnar {
namespace {

class LogfmtValue {
 public:
  MaybeText operator()(std::string_view line, std::string_view key) {
    const std::optional<std::string_view> value = reader_.Find(line, key);
    return {value.value_or(""), !value};
  }

 private:
  LogfmtReader reader_;
};

}  // namespace

ExpressionPtr CompileLogText(Compiler& compiler, Expr* expression) {
  const FunctionCall call(expression);
  if (call.function < FirstUnpinnedObjectId) return nullptr;
  const std::string_view symbol = pg::Call([&] { return pg::CSymbolOf(call.function); });
  if (symbol == "columnar_log_pattern") {
    std::vector<ExpressionPtr> outline;
    outline.push_back(compiler.Value(pg::Call([&] { return MakeOutlineOf(call.argument(0)); })));
    return MakeCall(
        Operands(std::move(outline)),
        CompileCaller(compiler, expression, call.arguments, MakeRowFunction(LogPatternMaker())));
  }
  FunctionPtr function = symbol == "columnar_logfmt_value" ? MakeRowFunction(LogfmtValue())
                         : symbol == "columnar_try_cast"   ? NumberParserOf(TypeOf(expression))
                                                           : nullptr;
  return function ? CompileCall(compiler, expression, call.arguments, std::move(function))
                  : nullptr;
}

}  // namespace columnar
