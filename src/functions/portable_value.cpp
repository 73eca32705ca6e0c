#include "functions/portable_value.h"

#include "summary/packed_state.h"

namespace columnar {
namespace {

bool HasWireFormat(Oid type) {
  type = getBaseType(type);
  if (const Oid element = get_element_type(type); OidIsValid(element)) {
    return HasWireFormat(element);
  }
  HeapTuple row = SearchSysCache1(TYPEOID, ObjectIdGetDatum(type));
  if (!HeapTupleIsValid(row)) elog(ERROR, "cache lookup failed for type %u", type);
  const auto* form = reinterpret_cast<Form_pg_type>(GETSTRUCT(row));
  const bool has_format = OidIsValid(form->typsend) && OidIsValid(form->typreceive);
  ReleaseSysCache(row);
  return has_format;
}

// Send and receive functions convert text to and from the client's encoding.
template <typename Body>
Datum WithClientEncoding(int encoding, Body&& body) {
  const int client_encoding = pg_get_client_encoding();
  if (client_encoding == encoding) return body();
  if (PrepareClientEncoding(encoding) < 0) {
    ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
            errmsg("stored text cannot be converted from encoding %s to %s",
                   pg_encoding_to_char(encoding), GetDatabaseEncodingName()));
  }
  volatile Datum result = 0;
  SetClientEncoding(encoding);
  PG_TRY();
  { result = body(); }
  PG_FINALLY();
  { SetClientEncoding(client_encoding); }
  PG_END_TRY();
  return result;
}

}  // namespace

std::string_view ToPortableBytes(Datum value, Oid type) {
  Oid function = InvalidOid;
  bool is_varlena = false;
  if (!HasWireFormat(type)) {
    getTypeOutputInfo(type, &function, &is_varlena);
    return OidOutputFunctionCall(function, value);
  }
  getTypeBinaryOutputInfo(type, &function, &is_varlena);
  const Pointer bytes = DatumGetPointer(WithClientEncoding(GetDatabaseEncoding(), [&] {
    return PointerGetDatum(OidSendFunctionCall(function, value));
  }));
  return {VARDATA(bytes), VARSIZE(bytes) - VARHDRSZ};
}

Datum FromPortableBytes(std::string_view bytes, Oid type, int encoding) {
  StringInfoData buffer;
  initStringInfo(&buffer);
  appendBinaryStringInfo(&buffer, bytes.data(), static_cast<int>(bytes.size()));
  Oid function = InvalidOid;
  Oid parameter = InvalidOid;
  if (!HasWireFormat(type)) {
    pg_verifymbstr(buffer.data, buffer.len, false);
    getTypeInputInfo(type, &function, &parameter);
    return OidInputFunctionCall(function, buffer.data, parameter, -1);
  }
  getTypeBinaryInputInfo(type, &function, &parameter);
  const Datum value = WithClientEncoding(
      encoding, [&] { return OidReceiveFunctionCall(function, &buffer, parameter, -1); });
  PackedReader::Require(buffer.cursor == buffer.len);
  return value;
}

}  // namespace columnar
