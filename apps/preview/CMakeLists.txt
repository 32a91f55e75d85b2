find_package(PNG REQUIRED)

halotile_library(halotile_preview)
target_link_libraries(halotile_preview PUBLIC halotile_job PRIVATE PNG::PNG)
