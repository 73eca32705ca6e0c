#include "copy/row_finisher.h"

#include <algorithm>

#include "encoding/column_encoding.h"
#include "pg/guard.h"

namespace columnar {
namespace {

// Jumps.
void SetStringInfo(StringInfo buffer, std::string_view bytes) {
  resetStringInfo(buffer);
  if (!bytes.empty()) appendBinaryStringInfo(buffer, bytes.data(), static_cast<int>(bytes.size()));
}

}  // namespace

RowFinisher::RowFinisher(CopyFromState copy, EState* state, const CopyFormat& format,
                         BatchInsert& insert)
    : copy_(copy),
      state_(state),
      format_(format),
      insert_(insert),
      values_(insert.types().size(), 0),
      nulls_(insert.types().size(), true) {
  for (int i = 0; i < list_length(copy->attnumlist); ++i) {
    columns_.push_back(list_nth_int(copy->attnumlist, i) - 1);
  }
  batch_.columns.resize(insert.types().size());
}

void RowFinisher::Insert(std::string_view input, ParsedRows& rows) {
  if (rows.rows() == 0) return;
  const uint64_t lines_before = copy_->cur_lineno;
  copy_->cur_lineno += rows.lines.back();
  if (TryInsertWhole(rows, lines_before)) return;
  next_left_.assign(columns_.size(), 0);
  for (uint32_t row = 0; row < rows.rows(); insert_.Deliver()) {
    pg::Call([&] {
      for (; row < rows.rows() && !insert_.HasStagedEnough(); ++row) {
        copy_->cur_lineno = lines_before + rows.lines[row];
        StageRow(input, rows, row);
      }
    });
  }
}

bool RowFinisher::TryInsertWhole(ParsedRows& rows, uint64_t lines_before) {
  const auto is_complete = [](const ParsedField& field) { return field.left_rows.empty(); };
  if (copy_->num_defaults > 0 || !std::ranges::all_of(rows.fields, is_complete)) return false;
  // The input's size says nothing of the columns that it leaves out. Staging bounds them.
  constexpr size_t kMostOmittedValues = size_t{256} << 10;
  if ((batch_.columns.size() - columns_.size()) * rows.rows() > kMostOmittedValues) return false;
  const auto swap_columns = [&] {
    for (size_t i = 0; i < columns_.size(); ++i) {
      std::swap(batch_.columns[columns_[i]], rows.fields[i].values);
    }
  };
  for (Column& column : batch_.columns) column.rows = 0;
  swap_columns();
  for (size_t i = 0; i < batch_.columns.size(); ++i) {
    Column& column = batch_.columns[i];
    if (column.rows == 0) SetAllNull(insert_.types()[i].kind, rows.rows(), column);
  }
  const bool is_fit = insert_.CanTakeWhole(batch_);
  if (is_fit) {
    lines_.resize(insert_.needs_lines() ? rows.rows() : 0);
    for (size_t row = 0; row < lines_.size(); ++row) lines_[row] = lines_before + rows.lines[row];
    insert_.Add(batch_, rows.rows(), lines_);
  }
  swap_columns();
  return is_fit;
}

Datum RowFinisher::ConvertInput(int column, const Column& inputs, uint32_t index) {
  const FormData_pg_attribute& attribute = *TupleDescAttr(RelationGetDescr(copy_->rel), column);
  StringInfo input = inputs.IsNull(index) ? nullptr : &copy_->attribute_buf;
  if (input != nullptr) SetStringInfo(input, inputs.BytesAt(index));
  FmgrInfo* function = &copy_->in_functions[column];
  const Oid parameter = copy_->typioparams[column];
  copy_->cur_attname = NameStr(attribute.attname);
  Datum value = 0;
  if (copy_->opts.binary) {
    value = ReceiveFunctionCall(function, input, parameter, attribute.atttypmod);
    if (input != nullptr && input->cursor != input->len) {
      ereport(ERROR, errcode(ERRCODE_INVALID_BINARY_REPRESENTATION),
              errmsg("incorrect binary data format"));
    }
  } else {
    char* text = input != nullptr ? input->data : nullptr;
    copy_->cur_attval = text;
    value = InputFunctionCall(function, text, parameter, attribute.atttypmod);
  }
  copy_->cur_attname = nullptr;
  copy_->cur_attval = nullptr;
  return value;
}

void RowFinisher::StageRow(std::string_view input, const ParsedRows& rows, uint32_t row) {
  CHECK_FOR_INTERRUPTS();
  ResetPerTupleExprContext(state_);
  if (!copy_->opts.binary) {
    // An error shows only the start of the line.
    constexpr size_t kMostShownBytes = 128;
    const size_t start = row == 0 ? 0 : rows.ends[row - 1];
    const size_t size = rows.ends[row] - start - (format_.has_crlf ? 2 : 1);
    SetStringInfo(&copy_->line_buf, input.substr(start, std::min(size, kMostShownBytes)));
    copy_->line_buf_valid = true;
  }
  MemoryContext outer = MemoryContextSwitchTo(GetPerTupleMemoryContext(state_));
  for (size_t i = 0; i < columns_.size(); ++i) {
    const int column = columns_[i];
    const ParsedField& field = rows.fields[i];
    uint32_t& left = next_left_[i];
    if (left < field.left_rows.size() && field.left_rows[left] == row) {
      nulls_[column] = field.left_inputs.IsNull(left);
      values_[column] = ConvertInput(column, field.left_inputs, left++);
    } else {
      nulls_[column] = field.values.IsNull(row);
      values_[column] =
          nulls_[column] ? 0 : EntryToDatum(field.values, insert_.types()[column], row);
    }
  }
  for (int i = 0; i < copy_->num_defaults; ++i) {
    const int column = copy_->defmap[i];
    values_[column] =
        ExecEvalExpr(pg::DefaultOf(*copy_, i), GetPerTupleExprContext(state_), &nulls_[column]);
  }
  MemoryContextSwitchTo(outer);
  insert_.Stage(values_.data(), nulls_.data());
  copy_->line_buf_valid = false;
}

}  // namespace columnar
