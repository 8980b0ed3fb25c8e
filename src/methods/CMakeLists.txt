find_library(LINEAR_LIBRARY linear REQUIRED)
find_library(SVM_LIBRARY svm REQUIRED)
find_library(XGBOOST_LIBRARY xgboost REQUIRED)

andon_layer(methods)
andon_embed(andon_methods sandbox_assets ${PROJECT_SOURCE_DIR}/assets/sandbox/main.py)
target_link_libraries(andon_methods
  PUBLIC andon_numeric andon_data andon_services
  PRIVATE ${LINEAR_LIBRARY} ${SVM_LIBRARY} ${XGBOOST_LIBRARY} nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
