# Writes FILES into OUTPUT as C++ string literals. See andon_embed.
set(entries "")
foreach(path IN LISTS FILES)
  get_filename_component(name ${path} NAME)
  file(SIZE ${path} size)
  file(READ ${path} bytes HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
  string(APPEND entries "      {\"${name}\", {\"${bytes}\", ${size}}},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"core/asset.hpp\"
namespace andon {
std::span<const Asset> ${FUNCTION}() {
  static constexpr Asset kAssets[] = {
${entries}  };
  return kAssets;
}
}
")
