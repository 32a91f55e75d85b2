#include "apps/cli/commands.hpp"
#include "apps/cli/interrupts.hpp"

int main(int argc, char** argv) {
  using namespace halotile;
  catch_interrupts();
  const std::vector<Command> commands{
      filter_command(),   //
      run_command(),      //
      info_command(),     //
      devices_command(),  //
      synth_command(),    //
      verify_command(),   //
      preview_command(),  //
      scale_command(),    //
  };
  leave(run_command_line(argc, argv, commands));
}
