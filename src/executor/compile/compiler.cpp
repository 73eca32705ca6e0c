#include "executor/compile/compiler.h"

#include <utility>
#include <vector>

#include "base/host_thread.h"
#include "executor/compile/kernels.h"
#include "executor/compile/known_inputs.h"
#include "executor/expression_shapes.h"
#include "pg/memory.h"
#include "pg/starting_user.h"
#include "vector/kernels/blinders.h"
#include "vector/kernels/leaves.h"
#include "vector/kernels/logic.h"

namespace columnar {
namespace {

bool IsLogic(Expr* expression) {
  return IsA(expression, BoolExpr) || IsA(expression, BooleanTest) ||
         (IsA(expression, NullTest) && !castNode(NullTest, expression)->argisrow);
}

class StandIns final : public InputMap {
 public:
  InputId InputOf(const Var* column) override { return column->varattno - 1; }
};

}  // namespace

template <typename Compile>
auto Compiler::Within(Scope scope, Compile&& compile) {
  const Scope outer = std::exchange(scope_, scope);
  auto compiled = compile();
  scope_ = outer;
  return compiled;
}

// Compiles a condition when the first row reaches it, because its constant operand could fail.
class Compiler::DeferredCondition final : public Predicate {
 public:
  DeferredCondition(Compiler& compiler, Expr* expression)
      : compiler_(compiler),
        expression_(expression),
        inputs_(*compiler.scope_.inputs),
        scope_(compiler.scope_) {
    scope_.inputs = &inputs_;
    PartExtractor extractor{.takes_columns = true};
    pg::Call([&] { extractor.Extract(AsNode(expression)); });
    for (int place = 0; place < list_length(extractor.parts); ++place) {
      compiler.Within(scope_, [&] { return compiler.Value(ExprAt(extractor.parts, place)); });
    }
    inputs_.Close();
  }

  void Select(Batch& batch, bool wanted, Selection& rows) override {
    if (!compiled_) RunOnHost([&] { Compile(); });
    compiled_->Select(batch, wanted, rows);
  }
  Outcomes Judge(ZoneSource& source) override {
    return compiled_ ? compiled_->Judge(source) : Outcomes{};
  }

 private:
  void Compile() {
    const pg::ContextScope scope(compiler_.memory());
    compiled_ = compiler_.Within(scope_, [&] { return compiler_.SimpleCondition(expression_); });
  }

  Compiler& compiler_;
  Expr* expression_;
  KnownInputs inputs_;
  Scope scope_;
  PredicatePtr compiled_;
};

class Compiler::DeferredConstant final : public Expression {
 public:
  DeferredConstant(Compiler& compiler, Expr* expression)
      : compiler_(compiler), expression_(expression) {}

  const Column& Evaluate(Batch& batch, Rows rows) override {
    if (!value_) RunOnHost([&] { value_ = MakeConstant(compiler_.EvaluateToColumn(expression_)); });
    return value_->Evaluate(batch, rows);
  }

 private:
  Compiler& compiler_;
  Expr* expression_;
  ExpressionPtr value_;
};

Compiler::Compiler(PlanState* node, InputMap& inputs)
    : node_(node),
      scope_{.inputs = &inputs},
      memory_(pg::Call([node] {
        return AllocSetContextCreate(node->state->es_query_cxt, "columnar expressions",
                                     ALLOCSET_DEFAULT_SIZES);
      })),
      context_(pg::Call([node] { return CreateExprContext(node->state); })) {}

void Compiler::Reset() {
  pg::Call([&] {
    ReScanExprContext(context_);
    MemoryContextReset(memory_);
  });
  has_deferred_conditions_ = false;
}

NullableDatum Compiler::Evaluate(Expr* constant) {
  if (IsA(constant, Const)) {
    return {castNode(Const, constant)->constvalue, castNode(Const, constant)->constisnull};
  }
  const pg::ContextScope scope(memory_);
  return pg::Call([&] {
    NullableDatum result{};
    result.value =
        ExecEvalExpr(pg::InitLateExpression(constant, node_->state), context_, &result.isnull);
    return result;
  });
}

std::optional<Datum> Compiler::KnownValue(Expr* operand) {
  if (!CannotFail(operand)) return std::nullopt;
  const NullableDatum datum = Evaluate(operand);
  return datum.isnull ? std::nullopt : std::optional(datum.value);
}

Column Compiler::EvaluateToColumn(Expr* constant) {
  const pg::ContextScope scope(memory_);
  const ColumnType type = ColumnTypeOf(constant);
  const NullableDatum datum = Evaluate(constant);
  Column column;
  column.Reset(type.kind);
  if (datum.isnull) {
    column.AppendNull();
  } else {
    pg::Call([&] { AppendDatum(column, type, datum.value); });
  }
  return column;
}

ExpressionPtr Compiler::Value(Expr* expression) {
  const pg::ContextScope scope(memory_);
  expression = WithoutRelabel(expression);
  if (IsA(expression, Var)) return MakeColumnInput(InputOf(castNode(Var, expression)));
  if (IsA(expression, Const)) return MakeConstant(EvaluateToColumn(expression));
  if (Expr* document = OutlinedDocument(expression)) {
    if (!IsA(document, Var) || scope_.hides_rows) return Value(document);
    return MakeColumnInput(scope_.inputs->OutlineInputOf(castNode(Var, document)));
  }
  if (NeedsBlinders(expression)) {
    return WithBlinders(Within(Blindered(), [&] { return Value(expression); }));
  }
  if (!pg::Call([&] { return DependsOnRow(expression); })) {
    return std::make_unique<DeferredConstant>(*this, expression);
  }
  if (ExpressionPtr kernel = ValueKernel(expression)) return kernel;
  // A condition is tested twice to tell false from NULL, so each level doubles the work below it.
  constexpr int kMostConditionsAsValues = 3;
  Scope inner = scope_;
  if (exprType(AsNode(expression)) != BOOLOID ||
      ++inner.conditions_as_values > kMostConditionsAsValues) {
    return CompileGeneral(*this, expression);
  }
  return AsBooleans(Within(inner, [&] { return Condition(expression); }));
}

ExpressionPtr Compiler::ValueKernel(Expr* expression) {
  for (const auto compile : kValueCompilers) {
    if (ExpressionPtr kernel = compile(*this, expression)) return kernel;
  }
  return nullptr;
}

ExpressionPtr Compiler::ValueOfStandIns(Expr* expression) {
  StandIns inputs;
  return Within({.inputs = &inputs, .in_branch = scope_.in_branch, .has_stand_ins = true},
                [&] { return Value(expression); });
}

ExpressionPtr Compiler::BranchValue(Expr* expression) {
  return Within(InBranch(), [&] { return Value(expression); });
}

PredicatePtr Compiler::BranchCondition(Expr* expression) {
  return Within(InBranch(), [&] { return Condition(expression); });
}

PredicatePtr Compiler::Condition(Expr* expression) {
  const pg::ContextScope scope(memory_);
  expression = WithoutRelabel(expression);
  if (NeedsBlinders(expression)) {
    return WithBlinders(Within(Blindered(), [&] { return Condition(expression); }));
  }
  if (IsLogic(expression) && pg::Call([&] { return DependsOnRow(expression); })) {
    return LogicKernel(expression);
  }
  if (!pg::Call([&] { return MustDefer(expression); })) return SimpleCondition(expression);
  has_deferred_conditions_ = true;
  return std::make_unique<DeferredCondition>(*this, expression);
}

PredicatePtr Compiler::LogicKernel(Expr* expression) {
  const auto negated_if = [](bool negate, PredicatePtr test) {
    return negate ? MakeNot(std::move(test)) : std::move(test);
  };
  if (IsA(expression, NullTest)) {
    const NullTest* test = castNode(NullTest, expression);
    return negated_if(test->nulltesttype == IS_NOT_NULL, MakeIsNull(Value(test->arg)));
  }
  if (IsA(expression, BooleanTest)) {
    const BooleanTest* test = castNode(BooleanTest, expression);
    const BoolTestType type = test->booltesttype;
    if (type == IS_UNKNOWN || type == IS_NOT_UNKNOWN) {
      return negated_if(type == IS_NOT_UNKNOWN, MakeIsNull(Value(test->arg)));
    }
    return negated_if(type == IS_NOT_TRUE || type == IS_NOT_FALSE,
                      MakeIs(Condition(test->arg), type == IS_TRUE || type == IS_NOT_TRUE));
  }
  const BoolExpr* logic = castNode(BoolExpr, expression);
  std::vector<PredicatePtr> operands(list_length(logic->args));
  operands[0] = Condition(ExprAt(logic->args, 0));
  for (size_t i = 1; i < operands.size(); ++i)
    operands[i] = BranchCondition(ExprAt(logic->args, i));
  if (logic->boolop == NOT_EXPR) return MakeNot(std::move(operands[0]));
  return logic->boolop == AND_EXPR ? MakeAnd(std::move(operands)) : MakeOr(std::move(operands));
}

PredicatePtr Compiler::SimpleCondition(Expr* expression) {
  if (!pg::Call([&] { return DependsOnRow(expression); })) {
    const NullableDatum result = Evaluate(expression);
    if (result.isnull) return MakeConstantPredicate(std::nullopt);
    return MakeConstantPredicate(DatumGetBool(result.value));
  }
  if (IsA(expression, Var)) return AsPredicate(Value(expression));
  for (const auto compile : kConditionCompilers) {
    if (PredicatePtr kernel = compile(*this, expression)) return kernel;
  }
  if (ExpressionPtr kernel = ValueKernel(expression)) return AsPredicate(std::move(kernel));
  return CompileGeneralCondition(*this, expression);
}

std::optional<InputId> Compiler::KeyInputOf(const Var* column, JsonPath path) {
  // The size of a stored key would tell whether hidden rows have it.
  return scope_.has_blinders ? std::nullopt : scope_.inputs->KeyInputOf(column, path);
}

bool Compiler::NeedsBlinders(Expr* expression) const {
  return scope_.hides_rows && !scope_.has_blinders &&
         pg::Call([&] { return contain_leaked_vars(AsNode(expression)); });
}

Compiler::Scope Compiler::Blindered() const {
  Scope scope = scope_;
  scope.has_blinders = true;
  return scope;
}

Compiler::Scope Compiler::InBranch() const {
  Scope scope = scope_;
  scope.in_branch = true;
  return scope;
}

bool Compiler::CannotFail(Expr* operand) const {
  operand = WithoutRelabel(operand);
  if (!IsA(operand, Param)) return IsA(operand, Const);
  // PL/pgSQL fetches its parameters on demand, from records that may not be assigned yet.
  const ParamListInfoData* given = context_->ecxt_param_list_info;
  return castNode(Param, operand)->paramkind == PARAM_EXTERN && given != nullptr &&
         given->paramFetch == nullptr;
}

bool Compiler::MayEvaluateEarly(Expr* constant) const {
  constant = WithoutRelabel(constant);
  if (CannotFail(constant)) return true;
  if (scope_.in_branch) return false;
  if (IsA(constant, Param)) {
    const Param* parameter = castNode(Param, constant);
    if (parameter->paramkind == PARAM_EXTERN ||
        context_->ecxt_param_exec_vals[parameter->paramid].execPlan == nullptr) {
      return true;
    }
  }
  // Times prune too much to wait, so they are evaluated first, as an index scan's keys are.
  const Oid type = exprType(AsNode(constant));
  return type == TIMESTAMPTZOID || type == TIMESTAMPOID || type == DATEOID;
}

bool Compiler::MustDefer(Expr* condition) const {
  if (!DependsOnRow(condition)) return !MayEvaluateEarly(condition);
  const List* operands = IsA(condition, ScalarArrayOpExpr)
                             ? castNode(ScalarArrayOpExpr, condition)->args
                             : FunctionCall(condition).arguments;
  for (int place = 0; place < list_length(operands); ++place) {
    Expr* operand = ExprAt(operands, place);
    if (!DependsOnRow(operand) && !MayEvaluateEarly(operand)) return true;
  }
  return false;
}

}  // namespace columnar
